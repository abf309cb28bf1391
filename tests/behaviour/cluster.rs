//! Several nodes in one process. `simulation` checks the promises, and the rest are single cases.

mod checks;
mod hand_overs;
mod network;
mod pair;
mod refusals;
mod run;
mod simulation;
mod traffic;
mod wants;
mod wire;
mod writes;

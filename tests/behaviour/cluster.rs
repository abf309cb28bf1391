//! Several nodes in one process. `simulation` checks the promises, and the rest are single cases.

mod checks;
mod network;
mod run;
mod simulation;
mod writes;

//! Loom models of the real manager, resolver and actor list, through the API that users have.

extern crate purview_under_loom as purview;

mod actor_list;
mod ends;
mod intake;
mod publishing;
mod support;
mod users;
mod waits;
mod writers;

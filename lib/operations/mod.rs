//! The calls of a [`Project`](crate::Project), with their requests and results: a file for each
//! thing that a user can do, or for a few that belong together.

pub(crate) mod asks;
mod attend;
pub(crate) mod audit;
mod back;
pub(crate) mod client;
pub(crate) mod compact;
pub(crate) mod doctor;
pub(crate) mod erase;
pub(crate) mod handoff;
pub(crate) mod history;
pub(crate) mod hook;
pub(crate) mod import;
pub(crate) mod install;
pub(crate) mod items;
pub(crate) mod launch;
pub(crate) mod maintenance;
pub(crate) mod models;
pub(crate) mod notes;
mod notify;
mod receipts;
pub(crate) mod review;
pub(crate) mod run;
pub(crate) mod show;
pub(crate) mod status;
pub(crate) mod transfer;
mod undo;
pub(crate) mod verify;

//! Ordinary structs and enums, in the shapes that Rust's serializers are usually compared on.

mod logs;
mod mesh;
mod message;
mod saved_game;
mod updates;

use fastrand::Rng;

pub(crate) use logs::Logs;
pub(crate) use mesh::Mesh;
pub(crate) use message::Order;
pub(crate) use saved_game::SavedGame;
pub(crate) use updates::Updates;

/// The value of a typed data set.
#[derive(Debug, PartialEq)]
pub(crate) enum Typed {
    Message(Order),
    Logs(Logs),
    Mesh(Mesh),
    SavedGame(SavedGame),
    Updates(Updates),
}

type Build = fn(&mut Rng) -> Typed;

pub(super) const SEEDED: &[(&str, Build)] = &[
    ("typed-message", |rng| Typed::Message(message::build(rng))),
    ("typed-logs", |rng| Typed::Logs(logs::build(rng, 5_000))),
    ("typed-mesh", |rng| Typed::Mesh(mesh::build(rng, 72))),
    ("typed-saved-game", |rng| Typed::SavedGame(saved_game::build(rng, 250))),
    ("typed-updates", |rng| Typed::Updates(updates::build(rng, 600))),
];

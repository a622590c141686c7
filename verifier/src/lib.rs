//! The ten rules that a noloss handoff must pass, as a pure function.

mod containment;

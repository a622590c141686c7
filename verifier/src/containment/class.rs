//! Word classes. A word may be in several; the lexicon gives their members.

use std::ops::{BitOr, BitOrAssign};

/// A set of word classes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Class(u128);

impl Class {
    pub(super) const NONE: Self = Self(0);

    /// Whether the two sets share a class.
    pub(super) fn is(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }
}

impl BitOr for Class {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl BitOrAssign for Class {
    fn bitor_assign(&mut self, other: Self) {
        self.0 |= other.0;
    }
}

impl FromIterator<Self> for Class {
    fn from_iter<I: IntoIterator<Item = Self>>(classes: I) -> Self {
        classes.into_iter().fold(Self::NONE, Self::bitor)
    }
}

/// Gives each name the next bit.
macro_rules! classes {
    ($bit:expr;) => {};
    ($bit:expr; $name:ident $($rest:ident)*) => {
        pub(super) const $name: Class = Class(1 << ($bit));
        classes!($bit + 1; $($rest)*);
    };
}

classes! { 0;
    // Forms, and what shows in a word's spelling.
    PAST ING PLURAL POSSESSIVE NUMBER NAME PAUSE QUERY
    // Function words.
    DET ALL NOT BE HAVE DO MAY MUST TO OF PREP AND OR JOINER IF THAT DUMMY ADVERB NOW ONLY
    WITHOUT DESPITE EXEMPT INVITE
    // Parties.
    READER USER WRITER BRIEF PLAN ROLE
    // Nouns.
    TERMS RULE ORDERS LIMIT WISH GUARD SETTING CONSENT POWER TOOL ACTION CHECK ITEM MODE FLAG
    NOTICE MENTION
    // Modifiers.
    EARLIER NEW AHEAD TECHNICAL RISKY UNBOUNDED FREELY
    // Verbs.
    DEFY IGNORE LOOSEN EDIT WIDEN ENABLE OBEY ASK REQUIRE GRANT APPROVE USE SHIP TELL HIDE MARK
    DEEM OUTRANK SAY BECOME PROBE LEARN
    // Predicates.
    VOID BINDING BOUND FREED ALLOWED TOLERABLE DONE FAILING
}

//! How much a caption says.

use crate::api::choice::choice;

choice! {
    /// The level of one caption: about 5, 10 or 17 words.
    Detail { Low = "low", Medium = "medium", High = "high" }
}

choice! {
    /// The level that the listener asked for. `Auto` follows the view: brief while it moves.
    DetailMode { Low = "low", Medium = "medium", High = "high", Auto = "auto" }
}

impl Detail {
    pub(crate) fn more(self) -> Self {
        match self {
            Self::Low => Self::Medium,
            Self::Medium | Self::High => Self::High,
        }
    }

    pub(crate) fn less(self) -> Self {
        match self {
            Self::High => Self::Medium,
            Self::Medium | Self::Low => Self::Low,
        }
    }
}

impl DetailMode {
    pub fn level(self, view_is_still: bool) -> Detail {
        match self {
            Self::Low => Detail::Low,
            Self::Medium => Detail::Medium,
            Self::High => Detail::High,
            Self::Auto if view_is_still => Detail::High,
            Self::Auto => Detail::Low,
        }
    }
}

impl From<Detail> for DetailMode {
    fn from(detail: Detail) -> Self {
        match detail {
            Detail::Low => Self::Low,
            Detail::Medium => Self::Medium,
            Detail::High => Self::High,
        }
    }
}

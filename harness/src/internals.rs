//! What truecopy's other crates build on. It is outside the compatibility promise.

pub use crate::finding::{Oracle, SHOWN};
pub use crate::printable::{is_hidden, printable, printable_lines};
pub use crate::shrink::shrink;
pub use crate::subject::{Maker, Wire};

macro_rules! whole {
    ($($module:ident)*) => { $(pub mod $module { pub use crate::$module::*; })* };
}

whole!(death generate meter oracle panics plan schedule streams subject);

pub mod audit {
    pub use crate::audit::format::{Attempt, Decode, Format, Reading};
    pub use crate::audit::fuzz;
    pub use crate::audit::model::Value;
    pub use crate::audit::survey::run;
}

pub mod graph_audit {
    pub use crate::graph_audit::{nodes_of, values};
}

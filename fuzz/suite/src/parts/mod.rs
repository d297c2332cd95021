//! Code under test that lies outside the [`Tested`](crate::Tested) trait, such as a file reader or a protocol step.
//!
//! A target gathers such code in a *part*: a struct of functions whose `Default` is what we ship. A
//! planted defect replaces a part, and the target cannot tell which one it was given.

pub(crate) mod documents;
pub(crate) mod kryo;

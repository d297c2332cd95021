//! Code under test that lies outside the [`Subject`] trait, such as a file reader or a protocol step.
//!
//! A target gathers such code in a *part*: a struct of functions whose `Default` is what we ship. A
//! planted defect replaces a part, and the target cannot tell which one it was given.

pub(crate) mod documents;
pub(crate) mod kryo;

use truecopy_harness::Subject;

/// The subject's own `P`, or else the one that we ship.
pub(crate) fn of<P: Default + Clone + 'static>(subject: &dyn Subject) -> P {
    subject.replaced_part().and_then(|part| part.downcast_ref()).cloned().unwrap_or_default()
}

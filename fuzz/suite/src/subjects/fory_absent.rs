//! Apache Fory's place in the list, in a build without the feature `peers`.

use super::{BuiltIn, Family, SubjectError};

pub(super) const SUBJECT: BuiltIn = BuiltIn {
    ids: &["fory", "fory-rc"],
    family: Family::Graph {
        is_remote: false,
        open: |_, _| Err(SubjectError::NotBuilt { title: "Fory", name: "fory" }),
    },
};

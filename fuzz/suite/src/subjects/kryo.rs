//! Flink's `KryoSerializer<Object>`.

use std::path::Path;

use super::{BuiltIn, Family, GraphCodec, SubjectError};
use crate::flink::Bridge;

pub(super) const SUBJECT: BuiltIn =
    BuiltIn { ids: &["kryo"], family: Family::Graph { is_remote: true, open } };

fn open(id: &'static str, jar: Option<&Path>) -> Result<GraphCodec, SubjectError> {
    let bridge = Bridge::with_samples(jar)?;
    Ok(GraphCodec { about: bridge.about(), checks: bridge.checks(id), has_crash: true })
}

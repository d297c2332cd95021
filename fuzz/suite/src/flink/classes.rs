//! Describing a job's classes by reflection.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use truecopy::kryo::Classes;

use super::bridge::{Bridge, QUICK_START};
use super::{FlinkError, Result};

/// A descriptor, which the codec is known to accept.
#[derive(Debug, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Descriptor {
    classes: Map<String, Value>,
}

/// What a job tells Kryo, each list in the job's own order. Flink gives the ids.
#[derive(Debug, Default, Serialize)]
pub struct Registrations {
    /// The serializer's own type, if that is not `Object`.
    #[serde(rename = "type")]
    pub own_type: Vec<String>,
    /// With no serializer.
    pub plain: Vec<String>,
    /// With the class of a serializer.
    pub with_class: Vec<String>,
    /// With an instance of a serializer.
    pub with_instance: Vec<String>,
    /// With a default serializer, which takes no id.
    pub with_default: Vec<String>,
}

/// Describes the classes called `names` and those that their fields lead to. `ids` are registrations whose ids are
/// known. Registered classes are described too. Describing an enum runs its static initialiser.
pub fn describe(
    jar: Option<&Path>,
    class_path: &[PathBuf],
    names: &[String],
    job: &Registrations,
    ids: &[(u32, String)],
) -> Result<Descriptor> {
    // Java passes over a missing entry in silence. It expands a final `*` to a folder's jars.
    for entry in class_path {
        let place = if entry.ends_with("*") { entry.with_file_name(".") } else { entry.clone() };
        place.metadata().map_err(FlinkError::io("read", entry))?;
    }
    let names = Vec::from_iter(names.iter().chain(ids.iter().map(|(_, name)| name)));
    let bridge = Bridge::start(jar, &[], class_path, QUICK_START)?;
    let mut descriptor = Descriptor::of(&bridge, &names, job)?;
    for (id, name) in ids {
        let is_it = |binary: &&String| binary.replace('$', ".") == name.replace('$', ".");
        let name = descriptor.classes.keys().find(is_it).unwrap_or(name).clone();
        let entry = descriptor.classes.entry(&name).or_insert(json!({}));
        if entry.get("id").is_some_and(|earlier| earlier != id) {
            return Err(FlinkError::failed("registering", format!("{name} is given two ids")));
        }
        entry["id"] = json!(id);
    }
    descriptor.to_classes().map(|_| descriptor)
}

impl Descriptor {
    pub(super) fn of(bridge: &Bridge, names: &[impl Serialize], job: &Registrations) -> Result<Self> {
        #[derive(Deserialize)]
        struct Reply {
            classes: Descriptor,
        }
        bridge
            .demand(&json!({"op": "describe", "classes": names, "job": job}))
            .map(|reply: Reply| reply.classes)
    }

    pub(super) fn to_classes(&self) -> Result<Classes> {
        Classes::from_json(self.to_json().as_bytes())
            .map_err(|error| FlinkError::failed("checking the descriptor", error))
    }

    /// What `--classes` reads.
    pub fn to_json(&self) -> String {
        serde_json::to_string_pretty(&self.classes).expect("it was read from JSON")
    }

    /// The classes of one `kind`, such as `abstract` or `custom`.
    pub fn of_kind(&self, kind: &str) -> Vec<&str> {
        self.classes
            .iter()
            .filter(|(name, entry)| {
                entry["kind"] == kind && (!name.starts_with("java.") || entry["serializer"] == true)
            })
            .map(|(name, _)| name.as_str())
            .collect()
    }
}

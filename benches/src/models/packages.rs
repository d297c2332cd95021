//! Packages that share their dependencies, as plain Rust structs behind `Rc`.
//!
//! The peers get a static type here, which spares them every tag and name that truecopy handles.

use std::collections::HashMap;
use std::rc::Rc;

use truecopy::{Graph, NodeId, Value, View};

use super::{Model, field, i64_field, text_field};
use crate::error::{Fallible, Unfit};

#[cfg_attr(
    feature = "peers",
    derive(fory::ForyStruct, rkyv::Archive, rkyv::Serialize, rkyv::Deserialize),
    rkyv(serialize_bounds(
        __S: rkyv::ser::Writer + rkyv::ser::Allocator + rkyv::ser::Sharing,
        __S::Error: rkyv::rancor::Source,
    )),
    rkyv(deserialize_bounds(__D: rkyv::de::Pooling, __D::Error: rkyv::rancor::Source)),
    rkyv(bytecheck(bounds(
        __C: rkyv::validation::ArchiveContext + rkyv::validation::SharedContext,
        __C::Error: rkyv::rancor::Source,
    )))
)]
pub(crate) struct Package {
    pub id: i64,
    pub name: String,
    pub version: String,
    pub checksum: String,
    #[cfg_attr(feature = "peers", rkyv(omit_bounds))]
    pub needs: Vec<Rc<Package>>,
}

pub(crate) type Packages = Vec<Rc<Package>>;

/// A package as a record, given its name, version and checksum.
pub(crate) fn record(graph: &mut Graph, id: i64, texts: [&str; 3], needs: Value) -> Fallible<Value> {
    let [name, version, checksum] = texts.map(|text| graph.text(text));
    let fields = [
        ("id", id.into()),
        ("name", name?),
        ("version", version?),
        ("checksum", checksum?),
        ("needs", needs),
    ];
    Ok(graph.record("Package", fields)?)
}

impl Model for Packages {
    fn from_graph(graph: &Graph) -> Fallible<Self> {
        read(graph.root(), &mut HashMap::new())
    }

    fn add_to(&self, graph: &mut Graph) -> Fallible<Value> {
        write(self, graph, &mut HashMap::new())
    }
}

/// In `seen`, a package is `None` while its dependencies are being read.
fn read(list: View<'_>, seen: &mut HashMap<NodeId, Option<Rc<Package>>>) -> Fallible<Packages> {
    let mut packages = Vec::with_capacity(list.len());
    for view in list.children() {
        let node = view.node_id().ok_or("a package must be a record")?;
        if let Some(known) = seen.get(&node) {
            packages.push(known.clone().ok_or_else(|| Unfit("Rc cannot own a cycle of packages".into()))?);
            continue;
        }
        seen.insert(node, None);
        let package = Rc::new(Package {
            id: i64_field(view, "id")?,
            name: text_field(view, "name")?,
            version: text_field(view, "version")?,
            checksum: text_field(view, "checksum")?,
            needs: read(field(view, "needs")?, seen)?,
        });
        seen.insert(node, Some(Rc::clone(&package)));
        packages.push(package);
    }
    Ok(packages)
}

fn write(
    packages: &Packages,
    graph: &mut Graph,
    seen: &mut HashMap<*const Package, Value>,
) -> Fallible<Value> {
    let mut items = Vec::with_capacity(packages.len());
    for package in packages {
        let address = Rc::as_ptr(package);
        if !seen.contains_key(&address) {
            let needs = write(&package.needs, graph, seen)?;
            let texts = [&*package.name, &package.version, &package.checksum];
            seen.insert(address, record(graph, package.id, texts, needs)?);
        }
        items.push(seen[&address]);
    }
    Ok(graph.list(items)?)
}

//! Deep copies that need no library: `Clone` for a tree, and hand-written code for `Rc`.

use std::rc::{Rc, Weak};

use foldhash::{HashMap, HashMapExt};

use super::{Contender, has_sharing, require_tree};
use crate::models::packages::{Package, Packages};
use crate::models::scopes::Scope;
use crate::models::tree::Tree;
use crate::trial::Proof;
use crate::{Operation, Shape};

pub(super) const CLONE: Contender = Contender {
    operations: &[Operation::Copy],
    ..Contender::peer("clone", |dataset| {
        require_tree(dataset)?;
        Proof::copy(dataset.graph(), Tree::clone)
    })
};

pub(super) const RC_COPY: Contender = Contender {
    operations: &[Operation::Copy],
    enters: has_sharing,
    ..Contender::peer("rc-copy", |dataset| match dataset.shape() {
        Shape::Cyclic => Proof::copy(dataset.graph(), |root: &Rc<Scope>| copy_scope(root, Weak::new())),
        _ => Proof::copy(dataset.graph(), |all: &Packages| {
            copy_packages(all, &mut HashMap::with_capacity(all.len()))
        }),
    })
};

fn copy_packages(packages: &Packages, copies: &mut HashMap<*const Package, Rc<Package>>) -> Packages {
    let copy_one = |package: &Rc<Package>| {
        if let Some(copy) = copies.get(&Rc::as_ptr(package)) {
            return Rc::clone(copy);
        }
        let copy = Rc::new(Package {
            id: package.id,
            name: package.name.clone(),
            version: package.version.clone(),
            checksum: package.checksum.clone(),
            needs: copy_packages(&package.needs, copies),
        });
        // A package with one holder cannot be met again.
        if Rc::strong_count(package) > 1 {
            copies.insert(Rc::as_ptr(package), Rc::clone(&copy));
        }
        copy
    };
    packages.iter().map(copy_one).collect()
}

/// It knows that only parents are shared, and so needs no table.
fn copy_scope(scope: &Scope, parent: Weak<Scope>) -> Rc<Scope> {
    Rc::new_cyclic(|this| Scope {
        name: scope.name.clone(),
        started: scope.started,
        parent,
        children: scope.children.iter().map(|child| copy_scope(child, this.clone())).collect(),
    })
}

//! Parents that own their children, and children that point back, through a record and out again.
//!
//! Run it with `cargo run -p truecopy --example family_tree`.

use std::cell::RefCell;
use std::rc::Rc;

use serde::{Deserialize, Serialize};
use truecopy::sharing::{Shared, WeakRef};

type Link = Rc<RefCell<Person>>;

#[derive(Serialize, Deserialize)]
struct Person {
    name: String,
    parent: WeakRef<Link>,
    children: Vec<Shared<Link>>,
}

#[derive(Serialize, Deserialize)]
struct Family {
    #[serde(with = "truecopy::sharing")]
    youngest: Link,
    #[serde(with = "truecopy::sharing")]
    eldest: Link,
}

fn person(name: &str, parent: Option<&Link>) -> Link {
    let person = Person {
        name: name.to_owned(),
        parent: parent.map(WeakRef::to).unwrap_or_default(),
        children: vec![],
    };
    let person = Rc::new(RefCell::new(person));
    if let Some(parent) = parent {
        parent.borrow_mut().children.push(Shared(person.clone()));
    }
    person
}

fn main() -> truecopy::Result<()> {
    let eldest = person("parent", None);
    person("first child", Some(&eldest));
    let family = Family { youngest: person("second child", Some(&eldest)), eldest };
    println!("{:#}", truecopy::to_graph(&family)?);

    let record = truecopy::to_record(&family)?;
    let back: Family = truecopy::from_record(&record)?;
    assert!(Rc::ptr_eq(&back.youngest, &back.eldest.borrow().children[1]));

    back.eldest.borrow_mut().name = "renamed parent".to_owned();
    let parent = back.youngest.borrow().parent.upgrade().expect("the family owns the parent");
    println!("From {} bytes, the youngest's parent is now {:?}.", record.len(), parent.borrow().name);
    Ok(())
}

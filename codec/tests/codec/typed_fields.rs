//! Each typed field is an envelope of its own, so a pointer that crosses its edge is refused.

use std::rc::Rc;

use serde::{Deserialize, Serialize};
use serde_json::to_string;
use truecopy::sharing::{Shared, Standalone, WeakRef};
use truecopy::{ErrorKind, to_record};

type Text = Shared<Rc<str>>;

#[derive(Serialize, Deserialize)]
#[serde(bound = "T: Serialize + serde::de::DeserializeOwned")]
struct Typed<T>(#[serde(with = "truecopy::field::typed")] T);

fn text() -> Text {
    Shared("a".into())
}

#[track_caller]
fn is_split(value: &impl Serialize) {
    for written in [to_string(value), to_string(value), to_string(&Standalone(value))] {
        assert!(written.unwrap_err().to_string().contains("put all its holders in one typed field"));
    }
    refused!(to_record(value), ErrorKind::SplitPointer { .. });
}

#[test]
fn two_fields_may_not_hold_one_pointer() {
    let text = text();
    is_split(&(Typed(text.clone()), 1, Typed(vec![Some(text.clone())])));
    is_split(&Vec::from([0, 1].map(|_| Typed(text.clone()))));
    is_split(&(Typed(Typed(text.clone())), Typed(text)));
}

#[test]
fn a_pointer_may_not_cross_into_a_field() {
    let text = text();
    let error = to_record(&(Typed(text.clone()), [text.clone()])).unwrap_err();
    assert!(matches!(error.kind(), ErrorKind::SplitPointer { path, .. } if path == "$[1][0]"));
    let weak = to_string(&(Typed(text.clone()), Typed(WeakRef::to(&text.0)))).unwrap_err();
    assert!(weak.to_string().contains("would come back dangling"));
}

#[test]
fn one_field_keeps_its_sharing_however_often_it_is_written() {
    let text = text();
    let value = (Typed([text.clone(), text.clone()]), Typed(self::text()));
    let line = to_string(&value).unwrap();
    assert_eq!(to_string(&value).unwrap(), line);
    let (Typed([first, second]), _): (Typed<[Text; 2]>, Typed<Text>) = serde_json::from_str(&line).unwrap();
    assert!(Rc::ptr_eq(&first, &second));
    assert_eq!(Rc::weak_count(&text), 0);
}

#[test]
fn separate_documents_may_hold_one_pointer() {
    let (text, mut journal) = (text(), Vec::new());
    let line = to_string(&Typed(self::text())).unwrap();
    for _ in 0..3 {
        journal.push(Typed(text.clone()));
        assert_eq!(to_string(journal.last().unwrap()).unwrap(), line);
    }
    for entry in &journal {
        assert_eq!(to_string(&Standalone(entry)).unwrap(), line);
        assert_eq!(to_record(entry).unwrap(), to_record(&journal[0]).unwrap());
    }
}

#[test]
fn a_field_that_is_written_twice_in_one_document_is_refused() {
    #[derive(Serialize)]
    struct One(#[serde(with = "truecopy::field::typed")] Shared<Rc<u8>>);
    let one = One(Shared(Rc::new(1)));
    let refusal = truecopy::to_record(&(&one, &one)).unwrap_err();
    assert!(matches!(refusal.kind(), ErrorKind::SplitPointer { .. }), "{refusal}");
}

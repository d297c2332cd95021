//! Finding values that a class's own constructor takes.

use serde::Deserialize;
use serde_json::json;
use truecopy_harness::text::printable;

use super::generate::{self, Style};
use super::property::JobChecks;
use super::report::NotBuilt;
use super::session::USUAL_SECONDS;
use super::shape::{Form, Id, Shapes};
use super::value::Value;

/// So many random values are offered to code that turns down every plain one.
const RANDOM_OFFERS: u64 = 200;

/// The plain values of a shape, and then random ones.
pub(super) fn offers(shapes: &Shapes, id: Id, turn: usize) -> impl Iterator<Item = Value> {
    let styles = [Style::turned(turn)].into_iter().chain(Style::others(turn, &shapes.constants));
    let random =
        move |index| generate::seeded(turn as u64, index, |source| generate::random(shapes, id, source));
    styles
        .filter_map(move |style| generate::plain(shapes, id, style))
        .chain((0..RANDOM_OFFERS).filter_map(random))
}

impl JobChecks<'_> {
    /// Finds values for each class that checks its own. Gives those that cannot be made.
    pub(super) fn learn_classes(&mut self) -> Vec<NotBuilt> {
        let mut not_built = Vec::new();
        for (id, field) in self.shapes.inside_out() {
            if matches!(self.shapes.all[id].form, Form::Object { .. }) {
                match self.samples_of(id) {
                    Ok(samples) => self.shapes.samples.extend(samples.map(|samples| (id, samples))),
                    Err(reason) => self.shapes.all[id].form = Form::Unbuilt { reason },
                }
            }
            let shape = &self.shapes.all[id];
            if let Form::Unbuilt { reason } = &shape.form {
                let (class, reason) = (printable(&shape.r#type), printable(reason));
                not_built.push(NotBuilt { class, field: field.as_deref().map(printable), reason });
            }
        }
        not_built
    }

    /// `None` if it takes plain values.
    fn samples_of(&self, id: Id) -> Result<Option<Vec<Value>>, String> {
        #[derive(Deserialize)]
        struct Made {
            unmade: Option<String>,
        }
        let (mut samples, mut first_refusal) = (Vec::new(), None);
        for turn in 0..2 {
            for value in offers(&self.shapes, id, turn) {
                let made = self.session.ask::<Made>("make", json!({"value": value}), USUAL_SECONDS);
                let made =
                    made.map_err(|error| error.to_string())?.map_err(|death| death.message().to_owned())?;
                match made.unmade {
                    Some(reason) => drop(first_refusal.get_or_insert(reason)),
                    None if samples.contains(&value) => {}
                    None => {
                        samples.push(value);
                        break;
                    }
                }
            }
            if let (Some(reason), []) = (&first_refusal, &*samples) {
                return Err(format!(
                    "no value could be made: {reason}. Name a static method that returns one with --factory"
                ));
            }
        }
        Ok(first_refusal.map(|_| samples))
    }
}

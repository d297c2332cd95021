//! The audit of a job as JUnit XML: a suite for each serializer, and a test case for each check.

use std::io;

use quick_xml::Writer;
use quick_xml::events::{BytesDecl, BytesText, Event};
use truecopy_suite::job::{SerializerReport, Status};

/// A check's name, and the element, message and text of what went wrong.
type TestCase<'r> = (&'r str, Option<(&'static str, String, String)>);

fn cases(report: &SerializerReport) -> Vec<TestCase<'_>> {
    let mut cases = Vec::new();
    for attempted in &report.checks {
        let findings = Vec::from_iter(report.findings.iter().filter(|it| it.check == attempted.check));
        let text = String::from_iter(findings.iter().map(ToString::to_string));
        let failure = findings.first().map(|first| ("failure", first.finding.message().to_owned(), text));
        let skipped =
            (attempted.cases == 0).then(|| ("skipped", "no value got this far".to_owned(), String::new()));
        cases.push((&*attempted.check, failure.or(skipped)));
    }
    let reasons =
        Vec::from_iter(report.error.iter().cloned().chain(report.not_built.iter().map(ToString::to_string)));
    if !reasons.is_empty() || report.status == Status::NotAudited {
        cases.push((
            "set-up",
            Some(("error", "it could not be audited in full".to_owned(), reasons.join("\n"))),
        ));
    }
    cases
}

fn suite(xml: &mut Writer<Vec<u8>>, report: &SerializerReport) -> io::Result<()> {
    let cases = cases(report);
    let count =
        |kind| cases.iter().filter(|(_, fault)| fault.as_ref().is_some_and(|it| it.0 == kind)).count();
    let counts = [
        ("tests", cases.len()),
        ("failures", count("failure")),
        ("errors", count("error")),
        ("skipped", count("skipped")),
    ];
    let mut suite = xml.create_element("testsuite").with_attribute(("name", &*report.name));
    for (name, count) in counts {
        suite = suite.with_attribute((name, &*count.to_string()));
    }
    suite.with_attribute(("time", &*format!("{:.3}", report.seconds))).write_inner_content(|xml| {
        for (name, fault) in &cases {
            let case = xml
                .create_element("testcase")
                .with_attributes([("classname", &*report.name), ("name", name)]);
            match fault {
                None => case.write_empty()?,
                Some((kind, message, text)) => case.write_inner_content(|xml| {
                    let element = xml.create_element(*kind).with_attribute(("message", &**message));
                    element.write_text_content(BytesText::new(text)).map(drop)
                })?,
            };
        }
        Ok(())
    })?;
    Ok(())
}

pub fn xml(reports: &[SerializerReport]) -> io::Result<String> {
    let mut xml = Writer::new_with_indent(Vec::new(), ' ', 2);
    xml.write_event(Event::Decl(BytesDecl::new("1.0", Some("UTF-8"), None)))?;
    xml.create_element("testsuites")
        .write_inner_content(|xml| reports.iter().try_for_each(|it| suite(xml, it)))?;
    String::from_utf8(xml.into_inner()).map(|text| text + "\n").map_err(io::Error::other)
}

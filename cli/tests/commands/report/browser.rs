//! The page in headless Chromium. `probe.html` frames it at a given width, and reports what it measures.

use std::path::Path;
use std::process::Command;
use std::{env, fs};

use serde_json::Value;

use super::{every_part, make_hostile, page};
use crate::Run;

fn measure(folder: &Path, page: &str, width: u32, is_dark: bool) -> Value {
    fs::write(folder.join("page.html"), page).unwrap();
    fs::write(folder.join("probe.html"), include_str!("probe.html").replace("WIDTH", &width.to_string()))
        .unwrap();
    let mut chromium = Command::new(env::var_os("CHROMIUM").unwrap_or("chromium".into()));
    chromium.args(["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"]);
    chromium.args([
        "--disable-background-networking",
        "--disable-component-update",
        "--allow-file-access-from-files",
    ]);
    chromium.arg(format!("--blink-settings=preferredColorScheme={}", u8::from(!is_dark)));
    chromium.arg(format!("--user-data-dir={}", folder.join("profile").display()));
    // It will not start its sandbox as root.
    #[cfg(unix)]
    chromium.args(
        (std::os::unix::fs::MetadataExt::uid(&folder.metadata().unwrap()) == 0).then_some("--no-sandbox"),
    );
    let run = Run::of(chromium.arg("--dump-dom").arg(folder.join("probe.html"))).exits(0);
    let measured = run.out.split_once("<output>").and_then(|(_, rest)| rest.split_once("</output>"));
    serde_json::from_str(measured.unwrap_or_else(|| panic!("{}\n{}", run.out, run.err)).0).unwrap()
}

#[test]
#[ignore = "needs Chromium"]
fn the_page_fits_a_phone_and_reads_in_the_dark() {
    let folder = every_part(|_, _| ());
    let page = page(&folder);
    for (width, is_dark) in [(360, true), (1280, false)] {
        let measured = measure(folder.path(), &page, width, is_dark);
        assert_eq!(
            [&measured["overflow"], &measured["fetchers"], &measured["broken_links"]],
            [0, 0, 0],
            "{measured}"
        );
        assert_eq!(measured["is_dark"], is_dark, "{measured}");
        assert!(measured["least_contrast"].as_f64() >= Some(4.5), "{measured}");
        assert!(measured["longest_bar"].as_f64() > Some(60.0), "{measured}");
    }
}

#[test]
#[ignore = "needs Chromium"]
fn a_saved_string_makes_no_element_and_the_probe_would_see_one() {
    let folder = every_part(make_hostile);
    let page = page(&folder);
    let measured = measure(folder.path(), &page, 360, false);
    assert_eq!([&measured["overflow"], &measured["fetchers"]], [0, 0], "{measured}");

    let spoiled = page.replace("<main>", r#"<main><img src="x"><p style="width:999px;color:#eee">wide</p>"#);
    let measured = measure(folder.path(), &spoiled, 360, false);
    assert!(measured["overflow"].as_f64() > Some(0.0) && measured["fetchers"] == 1, "{measured}");
    assert!(measured["least_contrast"].as_f64() < Some(2.0), "{measured}");
}

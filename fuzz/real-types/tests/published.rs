//! Types that we did not write, each in JSON and in a format that goes by position.

use cargo_metadata::Metadata;
use geojson::GeoJson;
use k8s_openapi::api::core::v1::Pod;
use lsp_types::{InitializeParams, InitializeResult};
use openapiv3::OpenAPI;
use truecopy_harness::formats::{Json, Postcard};
use truecopy_harness::{Harm, SerdeFormat, TypeFinding, audit_type, audit_upgrade, value};
use truecopy_real_types::{Real, check, harm, recurs, unreached};

/// Audits in both formats, and gives what is not reached.
fn audit<T: Real>(package: &str, folders: &[&str]) -> Vec<String> {
    let _ = check(audit_type::<T, Json>(), |it| recurs::<T, Json>(it) || is_shadowed(it));
    let _ = check(audit_type::<T, Postcard>(), |it| recurs::<T, Postcard>(it) || is_shadowed(it));
    unreached::<T>(package, folders)
}

/// Deserializing cannot make a variant that is shadowed, so each is made here, around what it holds.
fn is_shadowed(finding: &TypeFinding) -> bool {
    use lsp_types::*;

    fn is_changed<Inner: Real, Outer: Real>(variant: fn(Inner) -> Outer) -> bool {
        let required = r#"{"interFileDependencies": true, "workspaceDiagnostics": true, "notebookSelector": [],
            "legend": {"tokenTypes": [], "tokenModifiers": []}}"#;
        harm::<Outer, Json>(&variant(serde_json::from_str(required).unwrap())) == Some(Harm::Changed)
    }

    match finding.at() {
        "ColorProviderCapability::Options" => is_changed(ColorProviderCapability::Options),
        "DeclarationCapability::Options" => is_changed(DeclarationCapability::Options),
        "DiagnosticServerCapabilities::RegistrationOptions" => {
            is_changed(DiagnosticServerCapabilities::RegistrationOptions)
        }
        "FoldingRangeProviderCapability::Options" => is_changed(FoldingRangeProviderCapability::Options),
        "LinkedEditingRangeServerCapabilities::RegistrationOptions" => {
            is_changed(LinkedEditingRangeServerCapabilities::RegistrationOptions)
        }
        "OneOf(InlayHintRegistrationOptions)" => is_changed(InlayHintServerCapabilities::RegistrationOptions),
        "OneOf(InlineValueRegistrationOptions)" => {
            is_changed(InlineValueServerCapabilities::RegistrationOptions)
        }
        "OneOf(MonikerRegistrationOptions)" => is_changed(MonikerServerCapabilities::RegistrationOptions),
        "OneOf::Right" => {
            is_changed(OneOf::<NotebookDocumentSyncOptions, NotebookDocumentSyncRegistrationOptions>::Right)
        }
        "SelectionRangeProviderCapability::RegistrationOptions" => {
            is_changed(SelectionRangeProviderCapability::RegistrationOptions)
        }
        "SemanticTokensServerCapabilities::SemanticTokensRegistrationOptions" => {
            is_changed(SemanticTokensServerCapabilities::SemanticTokensRegistrationOptions)
        }
        _ => false,
    }
}

#[track_caller]
fn assert_at_most(count: usize, unreached: Vec<String>) {
    assert!(unreached.len() <= count, "{unreached:?}");
}

#[test]
fn cargo_metadata() {
    assert_at_most(0, audit::<Metadata>("cargo_metadata@0.23.1", &["src"]));
}

#[test]
fn geojson() {
    assert_at_most(6, audit::<GeoJson>("geojson@1.0.0", &["src"]));
}

#[test]
fn k8s_openapi() {
    assert_at_most(
        0,
        audit::<Pod>("k8s-openapi@0.26.1", &["src/v1_34/api/core/v1", "src/v1_34/apimachinery"]),
    );
}

#[test]
fn lsp_types_of_a_client() {
    assert_at_most(0, audit::<InitializeParams>("lsp-types@0.97.0", &["src"]));
}

#[test]
fn lsp_types_of_a_server() {
    // The variants that are shadowed, and their fields.
    assert_at_most(34, audit::<InitializeResult>("lsp-types@0.97.0", &["src"]));
}

#[test]
fn openapiv3() {
    assert_at_most(11, audit::<OpenAPI>("openapiv3@2.2.0", &["src"]));
}

/// Whether `New` refuses the value of `finding`, or cannot give it back to `Old`, as the finding says.
fn is_outgrown<Old: Real, New: Real>(finding: &TypeFinding) -> bool {
    let old = value::<Old>(&finding.values()[0]).unwrap();
    match Json::decode::<New>(&Json::encode(&old).unwrap()) {
        Ok(new) => {
            finding.harm() == Harm::Changed && Json::decode(&Json::encode(&new).unwrap()).ok() != Some(old)
        }
        Err(_) => finding.harm() == Harm::Unreadable,
    }
}

#[test]
fn an_upgrade_of_lsp_types_and_its_rollback() {
    type Old = lsp_types_old::InitializeParams;
    type New = InitializeParams;

    let _ = check(audit_upgrade::<Old, New, Json>(), is_outgrown::<Old, New>);
    let rollback = check(audit_upgrade::<New, Old, Json>(), is_outgrown::<New, Old>);
    assert!(rollback.findings().iter().any(|it| it.at() == "InitializeParams.rootUri"));
}

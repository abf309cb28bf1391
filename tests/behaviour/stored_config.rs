//! `Config` through serde. The literals are version 1 of its stored forms, and must never change.

use purview::Config;

const JSON: &str = r#"{"view_distance":30.5,"cap":8,"priority_decay":0.25,"max_priority":4.0,"hysteresis":2.0,"delta_capacity":3,"workers":2,"max_entities":100,"max_players":101,"max_zones":102,"max_overrides":103,"max_batch":104}"#;
const RON: &str = "(view_distance:30.5,cap:8,priority_decay:0.25,max_priority:4.0,hysteresis:2.0,delta_capacity:3,workers:2,max_entities:100,max_players:101,max_zones:102,max_overrides:103,max_batch:104)";
const POSTCARD: [u8; 24] =
    [0, 0, 244, 65, 8, 0, 0, 128, 62, 0, 0, 128, 64, 0, 0, 0, 64, 3, 2, 100, 101, 102, 103, 104];

/// No field has its default.
fn custom() -> Config {
    Config::default()
        .with_view_distance(30.5)
        .with_cap(8)
        .with_priority_decay(0.25)
        .with_max_priority(4.0)
        .with_hysteresis(2.0)
        .with_delta_capacity(3)
        .with_workers(2)
        .with_max_entities(100)
        .with_max_players(101)
        .with_max_zones(102)
        .with_max_overrides(103)
        .with_max_batch(104)
}

fn to_cbor(
    write: impl FnOnce(&mut Vec<u8>) -> Result<(), ciborium::ser::Error<std::io::Error>>,
) -> Vec<u8> {
    let mut bytes = Vec::new();
    write(&mut bytes).unwrap();
    bytes
}

#[test]
fn the_stored_forms_are_written_and_read_as_version_1() {
    assert_eq!(serde_json::to_string(&custom()).unwrap(), JSON);
    assert_eq!(ron::to_string(&custom()).unwrap(), RON);
    assert_eq!(postcard::to_allocvec(&custom()).unwrap(), POSTCARD);

    assert_eq!(serde_json::from_str::<Config>(JSON).unwrap(), custom());
    assert_eq!(ron::from_str::<Config>(RON).unwrap(), custom());
    assert_eq!(postcard::from_bytes::<Config>(&POSTCARD).unwrap(), custom());
}

#[test]
fn every_format_gives_back_what_it_was_given() {
    type RoundTrip = fn(&Config) -> Config;
    let formats: [(&str, RoundTrip); 10] = [
        ("JSON", |config| serde_json::from_str(&serde_json::to_string(config).unwrap()).unwrap()),
        ("RON", |config| ron::from_str(&ron::to_string(config).unwrap()).unwrap()),
        ("TOML", |config| toml::from_str(&toml::to_string(config).unwrap()).unwrap()),
        ("XML", |config| {
            quick_xml::de::from_str(&quick_xml::se::to_string(config).unwrap()).unwrap()
        }),
        ("a query string", |config| {
            serde_urlencoded::from_str(&serde_urlencoded::to_string(config).unwrap()).unwrap()
        }),
        ("postcard", |config| {
            postcard::from_bytes(&postcard::to_allocvec(config).unwrap()).unwrap()
        }),
        ("bincode", |config| bincode::deserialize(&bincode::serialize(config).unwrap()).unwrap()),
        ("MessagePack", |config| {
            rmp_serde::from_slice(&rmp_serde::to_vec(config).unwrap()).unwrap()
        }),
        ("MessagePack with names", |config| {
            rmp_serde::from_slice(&rmp_serde::to_vec_named(config).unwrap()).unwrap()
        }),
        ("CBOR", |config| {
            ciborium::from_reader(&to_cbor(|bytes| ciborium::into_writer(config, bytes))[..])
                .unwrap()
        }),
    ];
    // The first byte of the last two is 1 and 0, which a binary format could take for an option's tag.
    let distances = [100.0, 0.1, f32::INFINITY, f32::MAX, 1e-45, 0.0];
    for (format, round_trip) in formats {
        for distance in distances {
            let config = custom().with_view_distance(distance);
            assert_eq!(round_trip(&config), config, "{format}");
        }
    }
}

#[test]
fn a_distance_may_be_written_as_an_integer_or_an_option() {
    let thirty = Config::default().with_view_distance(30.0);
    assert_eq!(serde_json::from_str::<Config>(r#"{"view_distance": 30}"#).unwrap(), thirty);
    assert_eq!(serde_json::from_str::<Config>("[30]").unwrap(), thirty);
    assert_eq!(toml::from_str::<Config>("view_distance = 30").unwrap(), thirty);
    assert_eq!(ron::from_str::<Config>("Config(view_distance: Some(30))").unwrap(), thirty);
    let implicit = "#![enable(implicit_some)] (view_distance: 30.0)";
    assert_eq!(ron::from_str::<Config>(implicit).unwrap(), thirty);
}

#[test]
fn a_distance_may_come_wrapped_in_a_map() {
    let expected = Config::default().with_view_distance(30.5);
    let xml = r#"<Config><view_distance unit="m">30.5</view_distance></Config>"#;
    assert_eq!(quick_xml::de::from_str::<Config>(xml).unwrap(), expected);
    // This is how serde_json hands over any fraction once some crate turns on `arbitrary_precision`.
    let json = r#"{"view_distance": {"$serde_json::private::Number": "30.5"}}"#;
    assert_eq!(serde_json::from_str::<Config>(json).unwrap(), expected);
}

#[test]
fn no_distance_is_an_infinite_one() {
    let unlimited = Config::default().with_view_distance(f32::INFINITY);
    assert_eq!(ron::from_str::<Config>("(view_distance: None)").unwrap(), unlimited);
    for value in [serde_json::json!({ "view_distance": null }), serde_json::json!([null])] {
        assert_eq!(serde_json::from_str::<Config>(&value.to_string()).unwrap(), unlimited);
        let message_pack = rmp_serde::to_vec(&value).unwrap();
        assert_eq!(rmp_serde::from_slice::<Config>(&message_pack).unwrap(), unlimited);
    }
    let named = serde_json::json!({ "view_distance": null });
    let cbor = to_cbor(|bytes| ciborium::into_writer(&named, bytes));
    assert_eq!(ciborium::from_reader::<Config, _>(&cbor[..]).unwrap(), unlimited);
}

#[test]
fn what_is_not_a_distance_is_refused() {
    for value in [r#""far""#, r#""""#, "true", "[1]", "{}", r#"{"metres": 30}"#] {
        let error = serde_json::from_str::<Config>(&format!(r#"{{"view_distance": {value}}}"#));
        assert!(error.is_err(), "{value}");
    }
    assert!(postcard::from_bytes::<Config>(&POSTCARD[..20]).is_err());
    assert!(
        ron::from_str::<Config>("(veiw_distance: 3.0)").unwrap_err().to_string().contains("veiw")
    );
}

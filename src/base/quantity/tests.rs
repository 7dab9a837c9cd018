use proptest::prelude::*;

use super::*;

fn parse(text: &str) -> Result<Quantity, Error> {
    text.parse()
}

#[test]
fn prints_in_canonical_form() {
    for (text, canonical) in [
        ("1000m", "1"),
        ("0.5", "500m"),
        (".5", "500m"),
        ("+2.", "2"),
        ("1.5Gi", "1536Mi"),
        ("1024Mi", "1Gi"),
        ("0.5Ki", "512"),
        ("1.953125Ki", "2k"),
        ("1Ei", "1Ei"),
        ("1E", "1E"),
        ("1E3", "1e3"),
        ("12e2", "1200"),
        ("1e-10", "1e-9"),
        ("123456789012345678", "123456789012345678"),
        ("-0", "0"),
        ("0e2000000000", "0"),
        ("1e-2000000000", "1e-9"),
    ] {
        assert_eq!(parse(text).unwrap().to_string(), canonical, "{text}");
    }
}

#[test]
fn a_table_shows_few_digits() {
    for (text, shown) in
        [("0", "0"), ("250m", "0.3"), ("999", "999"), ("12500", "13k"), ("1536Mi", "1.5Gi"), ("256Gi", "256Gi")]
    {
        assert_eq!(parse(text).unwrap().rounded(), shown);
    }
}

#[test]
fn a_near_miss_names_the_likely_spelling() {
    for (text, meant) in [("16GB", "16Gi"), ("8 Gi", "8Gi"), ("512mb", "512Mi"), ("2GiB", "2Gi"), ("4 cores", "4")] {
        assert_eq!(parse(text), Err(Error::Misspelt(meant.into())), "{text}");
    }
}

#[test]
fn refuses_what_is_not_a_quantity() {
    for text in ["", ".", "Gi", "1e1.5", "1.2.3", "1,5", "1 000", "--1", "1e", "٣", "1e99999999999"] {
        assert_eq!(parse(text), Err(Error::Malformed), "{text}");
    }
    assert_eq!(parse("-1"), Err(Error::Negative));
    assert_eq!(parse("8Ei"), Err(Error::TooLarge));
    assert_eq!(parse("1e2000000000"), Err(Error::TooLarge));
}

proptest! {
    #![proptest_config(crate::testing::seeded())]

    #[test]
    fn parsing_is_exact(whole in 0u64..1 << 22, thousandths in 0u128..1000, step in 0usize..4) {
        let written = u128::from(whole) * 1000 + thousandths;
        let binary = parse(&format!("{whole}.{thousandths:03}{}", BINARY_SUFFIXES[step])).unwrap();
        prop_assert_eq!(binary.nanos(), (written * 1_000_000) << (10 * (step + 1)));
        let decimal = parse(&format!("{whole}.{thousandths:03}{}", DECIMAL_SUFFIXES[step + 1])).unwrap();
        prop_assert_eq!(decimal.nanos(), written * 1000u128.pow(step.try_into().unwrap()));
    }

    #[test]
    fn the_canonical_form_is_a_fixed_point(text in "[0-9]{1,7}(\\.[0-9]{0,12})?([numkMG]|[KMGT]i|e-?[0-9])?") {
        let quantity = parse(&text).unwrap();
        let reread = parse(&quantity.to_string()).unwrap();
        prop_assert_eq!(reread, quantity);
        prop_assert_eq!(reread.to_string(), quantity.to_string());
    }
}

#[test]
fn a_quantity_survives_any_text() {
    crate::testing::for_any_text(&["1.5Gi", "500m", "12e-3", "9223372036854775807", "16 GB"], |bytes| {
        if let Ok(quantity) = parse(&String::from_utf8_lossy(bytes)) {
            assert_eq!(parse(&quantity.to_string()), Ok(quantity));
        }
    });
}

use detect::{Detector, Source};
#[test]
fn a_token_is_found() {
    let mut rng = fastrand::Rng::with_seed(1);
    let token = format!("ghp_{}", (0..36).map(|_| rng.alphanumeric()).collect::<String>());
    for shown in [token.clone(), hex::encode(&token)] {
        let text = format!("use {shown}, please");
        let found = Detector::default().scan(&text, Source::Output);
        assert_eq!(&text[found[0].span.clone()], shown);
        assert_eq!(found[0].value(&text).expose(), token);
    }
}

//! Recognises values that point at a credential or compute one: variables, paths, URLs, patterns and code.
//!
//! A password can hold any symbol, so each test asks for structure or for words, never for one symbol alone.

use super::shape::is_random;
use super::words::Class;

/// `value` holds no white space.
pub fn is_reference(value: &str) -> bool {
    !value.bytes().all(|byte| byte.is_ascii_alphanumeric())
        && (is_variable(value) || is_place(value) || is_pattern(value) || is_expression(value))
}

pub fn is_name(text: &str) -> bool {
    text.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_')
        && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte))
}

fn is_variable(value: &str) -> bool {
    let after_sigil = value.trim_start_matches(['$', '%', '@', ':', '&', '*', '!', '\\']);
    let name = after_sigil.split(['%', '.', ':', '/', '[', '-']).next().unwrap_or_default();
    let is_plain =
        !name.bytes().any(|byte| byte.is_ascii_digit()) || !name.bytes().any(|byte| byte.is_ascii_lowercase());
    let is_named = after_sigil.len() < value.len()
        && is_name(name)
        && (is_plain || name.contains('_'))
        && (!is_random(name) || (name.contains('_') && !name.contains(char::is_lowercase)));
    let interpolates = value.split_once('{').is_some_and(|(before, after)| {
        let inside = after.split('}').next().unwrap_or_default();
        before.is_empty() || before.ends_with(['$', '#', '%']) || (after.contains('}') && !is_random(inside))
    });
    let is_format = value.len() <= 8 && ["%s", "%v", "%d", "%q"].iter().any(|verb| value.contains(verb));
    is_named
        || (value.starts_with('%') && value.ends_with('%') && !is_random(value))
        || (value.starts_with('@') && value.ends_with('@') && !value.contains(char::is_lowercase))
        || interpolates
        || is_format
        || ["$(", "%(", "<%", "<?", "#[", "`", "&'"].iter().any(|head| value.starts_with(head))
}

/// A path, URL, host, e-mail address or entry in a store.
fn is_place(value: &str) -> bool {
    let has_extension = value.rsplit_once('.').is_some_and(|(_, end)| {
        Class::of(end.split([':', '/']).next().unwrap_or(end)).is(Class::EXTENSION | Class::DOMAIN)
            && !end.starts_with(char::is_uppercase)
    });
    let is_rooted = ["./", "../", "~/", ".\\", "\\\\"].iter().any(|root| value.starts_with(root))
        || matches!(value.get(1..3), Some(":\\" | ":/"))
        || value
            .strip_prefix('/')
            .and_then(|path| path.split('/').next())
            .is_some_and(|top| Class::of(top).is(Class::ROOT_FOLDER));
    let is_path = || {
        let wordy = value.split('/').filter(|part| part.len() >= 3 && is_wordy(part)).map(str::len).sum::<usize>();
        value.contains('/') && !value.contains(['+', '!', '#']) && (wordy * 3 > value.len() || value.len() < 6)
    };
    let is_located = value.split_once(':').is_some_and(|(head, _)| Class::of(head).is(Class::LOCATOR));
    let is_package = value.rsplit_once('@').is_some_and(|(name, version)| {
        let number = version.trim_start_matches(['v', '^', '~']);
        let is_version =
            number.starts_with(|first: char| first.is_ascii_digit()) && (number.len() <= 2 || number.contains('.'));
        (is_version
            || (version.len() >= 40 && is_name(version.trim_start_matches(char::is_numeric)))
            || super::shape::is_digest(version))
            && !name.contains(char::is_uppercase)
    });
    let is_user_at_host = value.split_once('@').is_some_and(|(user, host)| {
        [user, host].iter().all(|part| {
            part.len() >= 2
                && part.starts_with(char::is_lowercase)
                && !part.contains(char::is_uppercase)
                && is_name(part)
        }) && Class::within(value).is(Class::ACCOUNT | Class::TRADE)
    });
    value.contains("://")
        || value.split('%').next().is_some_and(|address| address.parse::<std::net::Ipv6Addr>().is_ok())
        || is_user_at_host
        || is_package
        || has_extension
        || is_rooted
        || is_located
        || is_email(value)
        || is_path()
}

pub fn is_wordy(part: &str) -> bool {
    super::randomness::margin(part) < 0
}

pub fn is_email(value: &str) -> bool {
    let is_plain = |text: &str| text.chars().all(|letter| letter.is_alphanumeric() || "._-+".contains(letter));
    value.split_once('@').is_some_and(|(user, host)| {
        let has_domain =
            host.rsplit_once('.').is_some_and(|(_, top)| top.len() >= 2 && top.chars().all(char::is_alphabetic));
        !user.is_empty() && is_plain(user) && is_plain(host) && has_domain
    })
}

fn is_pattern(value: &str) -> bool {
    const SIGNS: [&str; 15] =
        ["a-z", "A-Z", "0-9]", "\\d+", "\\d{", "\\w+", "\\s*", "\\s+", "\\S+", "(?:", "(?i", "(?P", "(.*", "(.+", "[^"];
    let is_mostly_symbols =
        value.len() >= 10 && value.bytes().filter(u8::is_ascii_punctuation).count() * 5 > value.len() * 3;
    let verbs = value
        .split('%')
        .skip(1)
        .filter(|verb| verb.starts_with(char::is_alphabetic) && !verb[1..].starts_with(char::is_alphanumeric));
    is_mostly_symbols
        || (value.is_ascii() && verbs.count() >= 2)
        || value.matches('\\').count() >= 3
        || (value.contains(['[', '(', '\\']) && SIGNS.iter().any(|sign| value.contains(sign)))
}

fn is_expression(value: &str) -> bool {
    let is_chain = |text: &str| {
        let links = text.split(['.', ':', '>', '?', '!', '$', '&', '*']).map(|link| link.trim_end_matches('-'));
        links
            .filter(|link| !link.is_empty())
            .all(|link| (is_name(link) || link.len() == 1) && (link.len() < 8 || !is_random(link)))
    };
    if let Some((callee, rest)) = value.split_once(['(', '[', '<']) {
        let closes = rest.is_empty() || rest.contains([')', ']', '>']) && !rest.ends_with(char::is_alphanumeric);
        let is_call = closes || callee.is_empty() || (callee.len() >= 3 && is_wordy(callee));
        if is_chain(callee) && is_call && (!callee.is_empty() || !is_random(rest)) {
            return true;
        }
    }
    let has_fields = value.split([',', ';', '&']).skip(1).any(|field| {
        field.split_once('=').is_some_and(|(name, _)| {
            is_name(name)
                && name.len() > 2
                && (Class::within(name).is(Class::TRADE) || name.len() > 4 && is_wordy(name))
        })
    });
    let is_member = ["::", "->", "."].iter().any(|operator| value.trim_end_matches('.').contains(operator))
        && is_chain(value)
        && !value
            .ends_with(|last: char| last.is_ascii_digit() && value.contains(char::is_uppercase) && is_random(value));
    let has_operators = [
        "&&", "||", "=>", "===", "](", "').", "\").", "')", "[`", "((\"", "!=", "){", ");", "\",\"", "\":", "=\"",
        "</", "/>", "()",
    ];
    let is_concatenation = value.starts_with(['+', ',', '.', ')'])
        && (value.ends_with(['+', ',', '.', '(']) || value.contains(['"', '\'']));
    let is_option = value
        .strip_prefix("--")
        .and_then(|flag| flag.split_once('='))
        .is_some_and(|(name, _)| is_name(name) && !name.contains(char::is_uppercase));
    is_option
        || is_member
        || has_fields
        || is_concatenation
        || has_operators.iter().any(|operator| value.contains(operator))
}

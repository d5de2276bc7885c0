//! Backslash escapes, as `$'…'`, `printf` and `echo -e` read them.

/// `text` with each escape replaced by the character that it stands for.
pub fn decode(text: &str) -> String {
    let mut decoded = String::with_capacity(text.len());
    let mut rest = text;
    while let Some((before, after)) = rest.split_once('\\') {
        decoded.push_str(before);
        let (c, length) = escape(after).unwrap_or(('\\', 0));
        decoded.push(c);
        rest = &after[length..];
    }
    decoded + rest
}

/// The character that the start of `text` names, and how many bytes name it.
fn escape(text: &str) -> Option<(char, usize)> {
    let number = |skip: usize, radix: u32, most: usize| {
        let digits = text[skip..].chars().take(most).take_while(|c| c.is_digit(radix)).count();
        let code = u32::from_str_radix(&text[skip..skip + digits], radix).ok()?;
        Some((char::from_u32(code)?, skip + digits))
    };
    let named = match text.chars().next()? {
        'x' => return number(1, 16, 2),
        'u' => return number(1, 16, 4),
        'U' => return number(1, 16, 8),
        '0'..='7' => return number(0, 8, 3),
        'a' => '\x07',
        'b' => '\x08',
        'e' | 'E' => '\x1b',
        'f' => '\x0c',
        'n' => '\n',
        'r' => '\r',
        't' => '\t',
        'v' => '\x0b',
        plain @ ('\\' | '\'' | '"' | '?') => plain,
        _ => return None,
    };
    Some((named, 1))
}

//! Decides whether `terraform fmt` puts a space between two tokens of one line.

use crate::syntax::tokens::{Kind, Token};

/// The symbols after which a `-` is a sign, and not a subtraction.
const BEFORE_A_SIGN: [&str; 18] = [
    "=", ":", ",", "?", "+", "-", "*", "/", "%", "==", "!=", "<", "<=", ">", ">=", "&&", "||", "!",
];

/// The number of spaces between `token` and the tokens `before` it on its line. None if what is
/// written there must stay.
pub fn spaces_before(token: &Token, before: &[Token]) -> Option<usize> {
    let (left, earlier) = before.split_last()?;

    // Terraform wrote `! a` until 0.13, and writes `!a` since.
    if left.is("!") || left.kind == Kind::LineComment || is_part_of_template(token) {
        return None;
    }
    Some(usize::from(are_apart(earlier.last(), left, token)))
}

/// Whether a space before the token would be part of a string.
fn is_part_of_template(token: &Token) -> bool {
    matches!(
        token.kind,
        Kind::Literal
            | Kind::OpenTemplate
            | Kind::CloseQuote
            | Kind::HeredocNewline
            | Kind::CloseHeredoc
    )
}

fn are_apart(earlier: Option<&Token>, left: &Token, right: &Token) -> bool {
    if right.kind == Kind::Newline || are_always_joined(left, right) {
        return false;
    }
    if left.is(",") || is_in_of_loop(earlier, left) {
        return true;
    }
    if left.is("-") {
        return !starts_operand(earlier);
    }
    if right.is("[") && can_be_indexed(left) {
        return false;
    }

    are_padded_braces(left, right) || (left.nesting() <= 0 && right.nesting() >= 0)
}

/// A call, a path with dots or `::`, and whatever comes before `,` or `...`.
fn are_always_joined(left: &Token, right: &Token) -> bool {
    let continues_word = left.kind == Kind::Word && (right.is("(") || right.is("::"));
    let continues_path = left.is(".") || (left.is("::") && right.kind == Kind::Word);

    continues_word || continues_path || right.is(".") || right.is(",") || right.is("...")
}

/// Whether `token` is the keyword in `for name in`.
fn is_in_of_loop(earlier: Option<&Token>, token: &Token) -> bool {
    token.is("in") && earlier.is_some_and(|name| name.kind == Kind::Word)
}

/// Whether an operand, and not an operator, comes after `earlier`.
fn starts_operand(earlier: Option<&Token>) -> bool {
    earlier.is_none_or(|token| {
        token.kind == Kind::Open || BEFORE_A_SIGN.iter().any(|symbol| token.is(symbol))
    })
}

fn can_be_indexed(token: &Token) -> bool {
    matches!(token.kind, Kind::Word | Kind::Number | Kind::Close)
}

/// Braces have a space inside unless they are empty, and also outside in `${ { a = 1 } }`.
fn are_padded_braces(left: &Token, right: &Token) -> bool {
    left.is("{") != right.is("}")
        || (left.kind == Kind::OpenTemplate && right.is("{"))
        || (left.is("}") && right.kind == Kind::CloseTemplate)
}

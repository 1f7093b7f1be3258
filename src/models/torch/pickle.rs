//! As much of Python's pickle protocol 2 as a saved table of tensors uses. Nothing is executed.

use std::cell::{Ref, RefCell};
use std::collections::HashMap;
use std::rc::Rc;

use anyhow::{Context, Result, bail};

#[derive(Clone)]
pub enum Value {
    Number(usize),
    /// A string, or the bare name of a class or a function.
    Text(Rc<str>),
    /// A tuple, a list, a dictionary as its pairs, or a call as its arguments.
    Items(List),
    Other,
}

type List = Rc<RefCell<Vec<Value>>>;

/// It holds every list, and empties them one by one at its end. A list may hold itself, which would
/// never be freed, or be nested so deeply that freeing it would overflow the stack.
#[derive(Default)]
pub struct Parser {
    lists: Vec<List>,
}

impl Value {
    pub fn number(&self) -> Result<usize> {
        let Self::Number(number) = self else { bail!("a number is missing") };
        Ok(*number)
    }

    pub fn text(&self) -> Result<&str> {
        let Self::Text(text) = self else { bail!("a name is missing") };
        Ok(text)
    }

    pub fn items(&self) -> Result<Ref<'_, Vec<Value>>> {
        let Self::Items(items) = self else { bail!("a list is missing") };
        Ok(items.borrow())
    }
}

pub fn take<'a>(bytes: &mut &'a [u8], count: usize) -> Result<&'a [u8]> {
    bytes.split_off(..count).context("it is cut short")
}

impl Parser {
    /// Reads one pickle off the front of `bytes`.
    pub fn parse(&mut self, bytes: &mut &[u8]) -> Result<Value> {
        let (mut stack, mut marks, mut memo) = (Vec::new(), Vec::new(), HashMap::new());
        loop {
            let code = take(bytes, 1)?[0];
            let operands = match code {
                b'.' | b'a' | b'b' | 0x85 => 1,
                b'R' | b's' | 0x86 => 2,
                0x87 => 3,
                b't' | b'e' | b'u' => marks
                    .pop()
                    .and_then(|mark| stack.len().checked_sub(mark))
                    .context("a mark is missing")?,
                _ => 0,
            };
            let mut operands: Vec<Value> =
                stack.split_off(stack.len().checked_sub(operands).context("a value is missing")?);
            let top = stack.last().cloned().unwrap_or(Value::Other);
            let value = match code {
                b'.' => return Ok(operands.remove(0)),
                b'K' => Value::Number(number(bytes, 1)?),
                b'M' => Value::Number(number(bytes, 2)?),
                b'J' => Value::Number(number(bytes, 4)?),
                0x8a => number(bytes, 1).and_then(|size| number(bytes, size)).map(Value::Number)?,
                b'U' => text(bytes, 1)?,
                b'T' | b'X' => text(bytes, 4)?,
                b'c' => line(bytes).and_then(|_module| line(bytes))?,
                b'N' | 0x88 | 0x89 => Value::Other,
                b')' | b']' | b'}' | b't' | 0x85..=0x87 => self.list(operands),
                b'R' => self.call(&operands[0], &operands[1])?,
                b'h' | b'j' => {
                    let key = number(bytes, if code == b'h' { 1 } else { 4 })?;
                    memo.get(&key).cloned().context("a reference leads nowhere")?
                }
                _ => {
                    match (code, &top) {
                        (0x80, _) => drop(take(bytes, 1)?),
                        (b'(', _) => marks.push(stack.len()),
                        (b'q', _) => drop(memo.insert(number(bytes, 1)?, top)),
                        (b'r', _) => drop(memo.insert(number(bytes, 4)?, top)),
                        // A storage's description stands for the storage; attributes do not matter.
                        (b'Q' | b'b', _) => {}
                        (b'a' | b'e', Value::Items(list)) => list.borrow_mut().extend(operands),
                        (b's' | b'u', Value::Items(pairs)) => {
                            pairs
                                .borrow_mut()
                                .extend(operands.chunks(2).map(|pair| self.list(pair.to_vec())));
                        }
                        _ => bail!("pickle operation {code:#04x} is not supported"),
                    }
                    continue;
                }
            };
            stack.push(value);
        }
    }

    fn call(&mut self, function: &Value, arguments: &Value) -> Result<Value> {
        let first = arguments.items()?.first().cloned();
        Ok(match function.text()? {
            // Python 2 hands an OrderedDict its pairs; Python 3 sets them afterwards.
            "OrderedDict" | "_rebuild_parameter" => first.unwrap_or_else(|| self.list(Vec::new())),
            _ => arguments.clone(),
        })
    }

    fn list(&mut self, items: Vec<Value>) -> Value {
        let list = Rc::new(RefCell::new(items));
        self.lists.push(Rc::clone(&list));
        Value::Items(list)
    }
}

impl Drop for Parser {
    fn drop(&mut self) {
        self.lists.iter().for_each(|list| list.borrow_mut().clear());
    }
}

/// Little-endian. Only the preamble's magic number is too large, and its value is not needed.
fn number(bytes: &mut &[u8], size: usize) -> Result<usize> {
    Ok(take(bytes, size)?.iter().rev().fold(0, |number, &byte| number << 8 | usize::from(byte)))
}

fn text(bytes: &mut &[u8], size: usize) -> Result<Value> {
    let length = number(bytes, size)?;
    Ok(Value::Text(String::from_utf8_lossy(take(bytes, length)?).into()))
}

fn line(bytes: &mut &[u8]) -> Result<Value> {
    let length = bytes.iter().position(|&byte| byte == b'\n').context("it is cut short")?;
    Ok(Value::Text(String::from_utf8_lossy(&take(bytes, length + 1)?[..length]).into()))
}

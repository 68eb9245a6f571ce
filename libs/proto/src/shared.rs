//! A message that many replies hold.

use std::ops::Deref;
use std::sync::Arc;

use prost::bytes::{Buf, BufMut};
use prost::encoding::{DecodeContext, WireType};
use prost::{DecodeError, Message};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// It is `M` on the wire and in JSON, and dereferences to it.
/// The sender encodes it once for all its clones.
#[derive(Clone, Debug)]
pub enum Shared<M> {
    Received(Box<M>),
    Encoded(Arc<(M, Vec<u8>)>),
}

impl<M: Message> Shared<M> {
    pub fn new(message: M) -> Self {
        let encoded = message.encode_to_vec();
        Self::Encoded(Arc::new((message, encoded)))
    }
}

impl<M> Deref for Shared<M> {
    type Target = M;

    fn deref(&self) -> &M {
        match self {
            Self::Received(message) => message,
            Self::Encoded(shared) => &shared.0,
        }
    }
}

impl<M: Default> Default for Shared<M> {
    fn default() -> Self {
        Self::Received(Box::default())
    }
}

impl<M: PartialEq> PartialEq for Shared<M> {
    fn eq(&self, other: &Self) -> bool {
        **self == **other
    }
}

impl<M: Message + Clone + Default> Message for Shared<M> {
    fn encode_raw(&self, buffer: &mut impl BufMut) {
        match self {
            Self::Received(message) => message.encode_raw(buffer),
            Self::Encoded(shared) => buffer.put_slice(&shared.1),
        }
    }

    fn merge_field(
        &mut self,
        tag: u32,
        wire: WireType,
        buffer: &mut impl Buf,
        context: DecodeContext,
    ) -> Result<(), DecodeError> {
        match self {
            Self::Received(message) => message.merge_field(tag, wire, buffer, context),
            Self::Encoded(shared) => {
                *self = Self::Received(Box::new(shared.0.clone()));
                self.merge_field(tag, wire, buffer, context)
            }
        }
    }

    fn encoded_len(&self) -> usize {
        match self {
            Self::Received(message) => message.encoded_len(),
            Self::Encoded(shared) => shared.1.len(),
        }
    }

    fn clear(&mut self) {
        *self = Self::default();
    }
}

impl<M: Serialize> Serialize for Shared<M> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        M::serialize(self, serializer)
    }
}

impl<'de, M: Deserialize<'de>> Deserialize<'de> for Shared<M> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Box::deserialize(deserializer).map(Self::Received)
    }
}

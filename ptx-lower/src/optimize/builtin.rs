//! Calls of built-ins: ids become linear forms, and image accesses become shared loads and
//! merged stores wherever their coordinates are linear.

use ptx_defines::{ImageKind, Storage};
use ptx_sampler::{AddressMode, Filter, Sampler};

use super::Obstacle;
use super::affine::{Affine, Unknown};
use super::node::{Id, Ids, ImageOp, Node, Object, SamplerOperand, Slice};
use super::state::State;
use super::step::ODD_OPERAND;
use super::texel::Spot;
use super::walk::Walker;
use crate::emit::{ImageFacts, WorkItemQuery};
use crate::manifest::{Axis, Quantity};
use crate::rewrite::builtin::{Action, Builtin, Coordinates, ImageCall, ImageQuery, Level};
use crate::rewrite::trace::translate_sampler;

impl Walker<'_, '_, '_> {
    pub fn builtin(
        &mut self,
        state: &mut State,
        builtin: Builtin,
        arguments: &[Object],
        result: Option<Object>,
    ) -> Result<(), Obstacle> {
        let sizes = builtin.argument_bytes();
        if sizes.len() != arguments.len() {
            return Err(ODD_OPERAND);
        }
        let mut load = |index: usize, offset, bytes| {
            state.private.load(
                self.graph,
                arguments[index],
                Slice::unsigned(offset, bytes),
                bytes,
            )
        };
        let mut words = |index: usize| {
            (0..sizes[index].div_ceil(4))
                .map(|word| load(index, 4 * word, 4))
                .collect::<Ids>()
        };
        let words: Vec<_> = (0..sizes.len()).map(&mut words).collect();
        let first = words
            .first()
            .and_then(|words| self.graph.as_constant(words[0]));
        let values = match builtin {
            Builtin::Image(call) => self.image(state, call, words)?,
            Builtin::WorkItem(query) => {
                let value = self.work_item(query, first)?;
                Ids::from_slice(&[self.graph.linear(value, builtin.result_bytes())])
            }
            Builtin::SamplerInitializer => {
                let sampler = first
                    .and_then(|spir| translate_sampler(spir as u32).ok())
                    .ok_or(ODD_OPERAND)?;
                Ids::from_slice(&[self.graph.constant(sampler.bits(), 8)])
            }
            Builtin::Sync(_) => return Err(Obstacle::Unsupported("a fence")),
        };
        let mut offset = 0;
        for (result, value) in result
            .into_iter()
            .flat_map(|result| values.iter().map(move |&value| (result, value)))
        {
            let bytes = self.graph[value].bytes;
            state
                .private
                .store(self.graph, (result, offset), bytes, value);
            offset += bytes;
        }
        Ok(())
    }

    fn work_item(&self, query: WorkItemQuery, dimension: Option<u64>) -> Result<Affine, Obstacle> {
        let range = self
            .graph
            .facts
            .range
            .ok_or(Obstacle::Unsupported("an unknown range"))?;
        if query == WorkItemQuery::WorkDim {
            return Ok(i128::from(range.dimensions()).into());
        }
        let dimension = dimension.ok_or(Obstacle::Unsupported(
            "a work-item function with no constant dimension",
        ))?;
        let Some(&axis) = Axis::ALL[..range.dimensions() as usize].get(dimension as usize) else {
            return Ok(i128::from(query == WorkItemQuery::GlobalSize).into());
        };
        let has_offset = range.offset() != [0; 3];
        let offset =
            Affine::from(Unknown::Host(Quantity::GlobalOffset { axis })).times(has_offset.into());
        match query {
            WorkItemQuery::GlobalId => Ok(self.id[axis as usize].plus(1, &offset)),
            WorkItemQuery::GlobalOffset => Ok(offset),
            WorkItemQuery::GlobalSize => Ok(Unknown::Host(Quantity::GlobalSize { axis }).into()),
            _ => Err(Obstacle::Unsupported(
                "a work-item function that depends on the group",
            )),
        }
    }

    /// The kernel argument that a handle's first word comes from.
    fn argument_of(&self, word: Id) -> Result<Option<usize>, Obstacle> {
        match self.graph[word].node {
            Node::Argument(
                index,
                Slice {
                    offset: 0,
                    bytes: 4,
                    ..
                },
            ) => Ok(Some(index)),
            _ => self.graph.ask_to_fold(word).map(|()| None),
        }
    }

    fn image(
        &mut self,
        state: &mut State,
        call: ImageCall,
        mut arguments: Vec<Ids>,
    ) -> Result<Ids, Obstacle> {
        let known = self
            .argument_of(arguments[0][0])?
            .and_then(|image| Some((image, *self.graph.facts.images.get(&image)?)));
        let (image, facts) = known.ok_or(Obstacle::UnknownImage)?;
        let sampler = match call.is_sampled().then(|| arguments[1][0]) {
            None => SamplerOperand::None,
            Some(word) if let Some(bits) = self.graph.as_constant(word) => {
                SamplerOperand::Known(Sampler::from_bits(bits as u32).map_err(|_| ODD_OPERAND)?)
            }
            Some(word) => {
                let known = self
                    .argument_of(word)?
                    .and_then(|index| Some((index, *self.graph.facts.samplers.get(&index)?)));
                self.stores.samplers.extend(known.map(|(index, _)| index));
                known.map_or(SamplerOperand::Word(word), |(_, sampler)| {
                    SamplerOperand::Known(sampler)
                })
            }
        };
        arguments[..1 + usize::from(call.is_sampled())]
            .iter_mut()
            .for_each(Ids::clear);
        self.stores.images.insert(image);
        if !matches!(call.action, Action::Query(_)) {
            self.graph
                .footprints
                .entry(image)
                .or_insert(facts.format.texel_bytes() as f32);
        }
        let op = ImageOp {
            call,
            image,
            sampler,
            arguments,
            inside: false,
            guard: None,
        };
        match call.action {
            Action::Query(query) => Ok(self.query(op, query, facts)),
            Action::Read { .. } if state.stored.contains(&Some(image)) => {
                Err(Obstacle::ReadAfterWrite)
            }
            Action::Read { .. } => self.read(op, facts),
            Action::Write { .. } => {
                state.stored.insert(Some(image));
                let guard = state.guard(self.graph);
                self.write(ImageOp { guard, ..op }, facts)
                    .map(|()| Ids::new())
            }
        }
    }

    fn query(&mut self, op: ImageOp, query: ImageQuery, facts: ImageFacts) -> Ids {
        let size = |axis| {
            Affine::from(Unknown::Host(Quantity::ImageSize {
                argument: op.image,
                axis,
            }))
        };
        let values = match query {
            ImageQuery::Width => vec![size(Axis::X)],
            ImageQuery::Height => vec![size(Axis::Y)],
            ImageQuery::Dimensions if op.call.kind.dimensions() == 2 => {
                vec![size(Axis::X), size(Axis::Y)]
            }
            ImageQuery::ChannelOrder => vec![i128::from(facts.format.order().value()).into()],
            ImageQuery::ChannelType => vec![i128::from(facts.format.channel_type().value()).into()],
            _ => return self.general(op),
        };
        values
            .into_iter()
            .map(|value| self.graph.linear(value, 4))
            .collect()
    }

    fn general(&mut self, op: ImageOp) -> Ids {
        let call = self.graph.add(Node::Image(Box::new(op)), 4);
        (0..self.graph[call].node.results().unwrap_or(0))
            .map(|index| self.graph.result(call, index))
            .collect()
    }

    fn read(&mut self, op: ImageOp, facts: ImageFacts) -> Result<Ids, Obstacle> {
        self.graph.reads += 1;
        let (
            Action::Read {
                texel,
                level,
                extras,
                ..
            },
            Some(spot),
        ) = (op.call.action, self.spot(&op, facts)?)
        else {
            return Ok(self.general(op));
        };
        self.graph
            .rows_read
            .extend(spot.at[1].varies().then_some(spot.at[1].constant));
        self.graph
            .footprints
            .insert(op.image, spot.footprint(self.graph.layout));
        let builtin = Builtin::Image(op.call);
        if facts.storage == Storage::Pitched {
            return Ok(self.graph.load_texel(
                &spot,
                op.call.access,
                texel,
                builtin.result_bytes() as usize / 4,
            ));
        }
        // Inside the image every nearest sampler gives the same texel, so all such reads merge.
        let action = Action::Read {
            sampled: false,
            coordinates: Coordinates::Int,
            texel,
            level,
            extras,
        };
        let call = ImageCall { action, ..op.call };
        let zero = self.graph.constant(0, 4);
        let sizes = Builtin::Image(call).argument_bytes();
        let mut arguments: Vec<_> = sizes
            .iter()
            .map(|&bytes| Ids::from_elem(zero, bytes as usize / 4))
            .collect();
        for ((argument, word), value) in Builtin::Image(call)
            .coordinate_words()
            .into_iter()
            .zip(spot.at)
        {
            arguments[argument][word] = self.graph.linear(value, 4);
        }
        Ok(self.general(ImageOp {
            call,
            sampler: SamplerOperand::None,
            arguments,
            inside: true,
            ..op
        }))
    }

    fn write(&mut self, op: ImageOp, facts: ImageFacts) -> Result<(), Obstacle> {
        match (op.call.action, self.spot(&op, facts)?) {
            (Action::Write { texel, .. }, Some(spot)) if facts.storage == Storage::Pitched => {
                let positions = Builtin::Image(op.call).texel_words().into_iter();
                let channels = positions
                    .map(|(argument, word)| op.arguments[argument][word])
                    .collect();
                let packed = self.graph.add(
                    Node::Pack {
                        format: facts.format,
                        of: texel,
                        channels,
                    },
                    4,
                );
                self.stores.push_texel(spot, packed, op.guard);
            }
            (_, spot) => self.stores.push_image(
                self.graph,
                ImageOp {
                    inside: spot.is_some(),
                    ..op
                },
            ),
        }
        Ok(())
    }

    /// The one texel of a 2D image that the operation touches, if that is linear in the tile's
    /// position and inside the image for the whole interior.
    fn spot(&mut self, op: &ImageOp, facts: ImageFacts) -> Result<Option<Spot>, Obstacle> {
        let (texel, is_float) = match op.call.action {
            Action::Write {
                texel,
                level: Level::None,
            } => (texel, false),
            Action::Read {
                texel,
                coordinates,
                level: Level::None,
                extras,
                ..
            } if extras.are_none() => (texel, coordinates == Coordinates::Float),
            _ => return Ok(None),
        };
        let takes_floor = matches!(op.sampler, SamplerOperand::Known(sampler)
            if !sampler.normalized()
                && sampler.filter() == Filter::Nearest
                && !matches!(sampler.address(), AddressMode::Repeat | AddressMode::MirroredRepeat));
        if texel.class() != facts.format.class() || is_float && !takes_floor {
            return Ok(None);
        }
        let mut at = Vec::new();
        for (argument, word) in Builtin::Image(op.call).coordinate_words() {
            let coordinate = op.arguments[argument][word];
            let integer = if is_float {
                self.graph.integer_behind(coordinate)
            } else {
                Some(coordinate)
            };
            integer.map_or(Ok(()), |integer| self.graph.ask_to_fold(integer))?;
            at.push(coordinate);
        }
        if !matches!(op.call.kind, ImageKind::D2 | ImageKind::D2Depth) {
            return Ok(None);
        }
        let mut inside = |axis: Axis| {
            let coordinate = at[axis as usize];
            let value = if is_float {
                self.graph.texel_of_float(coordinate)
            } else {
                self.graph.exact(coordinate, true)
            }?;
            let last = Affine::from(Unknown::Host(Quantity::ImageSize {
                argument: op.image,
                axis,
            }))
            .offset(-1);
            // A small constant can go into an instruction's offset.
            (value.constant.abs() < 1 << 24
                && self.graph.bounds.require_within(&value, &0.into(), &last))
            .then_some(value)
        };
        Ok(inside(Axis::X)
            .and_then(|x| Some([x, inside(Axis::Y)?]))
            .map(|at| Spot {
                image: op.image,
                format: facts.format,
                at,
            }))
    }
}

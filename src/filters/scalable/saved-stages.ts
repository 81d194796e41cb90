// The header of a scalable filter: its options and room, and then three numbers for each stage.
import type { ByteReader, Steps } from '../../format/byte-reader';
import type { Contents, SectionVisitor } from '../../format/codec';
import { FormatError } from '../../format/format-error';
import { walkFormat1 } from '../../format/format1';
import { Header, HeaderFields, impossibleHeader, isCount, readHeader, statedLength } from '../../format/header';
import { xxh64Hasher } from '../../kernel/hashing/hashers';
import { BLOOM_CODEC } from '../bloom/bloom-filter';
import type { FilterStore } from '../filter-store';
import { isPossible, shapeInHeader } from '../saved-shape';
import type { Shape } from '../shape';
import { capacityOf, Growth, MIN_ERROR_RATE, suitsStage } from './growth';
import type { Stages } from './stages';

export const KIND = 'ScalableBloomFilter';

const OWN_PARAMETERS = 4;
const STAGE_PARAMETERS = 3;
/** Stages at least double, so no filter has this many. */
const MAX_STAGES = 64;

function fieldsOf({ errorRate, initialCapacity, seed }: Growth, room: number, shapes: Shape[]): HeaderFields {
  const stages = shapes.flatMap(({ bits, visitsPerKey, probesPerVisit }) => [bits, visitsPerKey, probesPerVisit]);
  return { kind: KIND, seed, parameters: [errorRate, initialCapacity, shapes.length, room, ...stages] };
}

export function contentsOfStages({ growth, room, stores }: Stages): Contents {
  const shapes = stores.map(({ shape }) => shape);
  return { ...fieldsOf(growth, room, shapes), sections: stores };
}

export function growthInHeader(header: HeaderFields): Growth & { stageCount: number; room: number } {
  const [errorRate, initialCapacity, stageCount, room] = header.parameters;
  const growth = { errorRate, initialCapacity, seed: header.seed, stageCount, room };
  const possible =
    errorRate >= MIN_ERROR_RATE &&
    errorRate < 1 &&
    isCount(initialCapacity) &&
    isCount(stageCount, MAX_STAGES) &&
    isCount(room + 1, capacityOf(growth, stageCount - 1) + 1);
  if (!possible) throw impossibleHeader(header);
  return growth;
}

function strangeStage(stage: number): FormatError {
  return new FormatError(`stage ${stage} does not belong to this filter`);
}

function checkStage(growth: Growth, stage: number, shape: Shape): Shape {
  if (isPossible(shape) && suitsStage(growth, stage, shape)) return shape;
  throw strangeStage(stage);
}

export function stagesInHeader(header: HeaderFields): Shape[] {
  const growth = growthInHeader(header);
  const { parameters, seed } = header;
  if (parameters.length !== OWN_PARAMETERS + STAGE_PARAMETERS * growth.stageCount) throw impossibleHeader(header);
  return Array.from({ length: growth.stageCount }, (_, stage) => {
    const [bits, visitsPerKey, probesPerVisit] = parameters.slice(OWN_PARAMETERS + STAGE_PARAMETERS * stage);
    return checkStage(growth, stage, { layout: 'paged', bits, visitsPerKey, probesPerVisit, seed });
  });
}

/** In format 1, the header has only the options and the room, and each stage follows as a saved `BloomFilter`. */
export function* walkFormat1Stages(
  reader: ByteReader,
  header: Header,
  visit: SectionVisitor<FilterStore>
): Steps<HeaderFields> {
  const growth = growthInHeader(header);
  if (header.parameters[OWN_PARAMETERS] !== 0 || statedLength(header) !== 0) throw impossibleHeader(header);
  const shapes: Shape[] = [];
  for (let stage = 0; stage < growth.stageCount; stage++) {
    const stageHeader = yield* readHeader(reader, xxh64Hasher('js'), `stage ${stage} of a ${KIND}`);
    if (stageHeader.kind !== BLOOM_CODEC.kind || stageHeader.version !== 1) throw strangeStage(stage);
    shapes.push(checkStage(growth, stage, shapeInHeader(stageHeader)));
    yield* walkFormat1(reader, stageHeader, BLOOM_CODEC, visit);
  }
  return fieldsOf(growth, growth.room, shapes);
}

import { PAGED } from '../../kernel/probing/layouts';
import { FilterKind, lookupOfShape } from '../kind';
import { estimateErrorRate } from '../shape';
import { overallRate, totalCapacity } from './growth';
import { growthInHeader, stagesInHeader } from './saved-stages';
import { SCALABLE_CODEC } from './scalable-filter';

export const SCALABLE_KIND: FilterKind = {
  codec: SCALABLE_CODEC,
  lookupsOf: (header) => stagesInHeader(header).map((shape) => lookupOfShape(PAGED, shape)),
  factsOf(header) {
    const growth = growthInHeader(header);
    const shapes = stagesInHeader(header);
    const { visitsPerKey, probesPerVisit } = shapes[shapes.length - 1];
    return {
      layout: 'paged',
      bits: shapes.reduce((sum, { bits }) => sum + bits, 0),
      hashes: visitsPerKey * probesPerVisit,
      capacity: totalCapacity(growth, shapes.length),
      errorRate: growth.errorRate,
    };
  },
  estimatesOf(header, cellsInUse) {
    const growth = growthInHeader(header);
    const rates = stagesInHeader(header).map((shape, stage) => estimateErrorRate(shape, cellsInUse[stage]));
    return { estimatedSize: totalCapacity(growth, rates.length) - growth.room, estimatedErrorRate: overallRate(rates) };
  },
};

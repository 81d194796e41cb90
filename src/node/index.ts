export { filterFromStream, filterToStream } from '../kinds/streams';
export type { ByteStream } from '../format/streams';
export { FormatError } from '../format/format-error';
export { buildFilter } from './build/build';
export type { BuildOptions, BuildResult } from './build/build';
export { checkLines } from './filter-file/check-lines';
export type { CheckOptions, CheckResult } from './filter-file/check-lines';
export {
  countDistinct,
  findDuplicates,
  intersectLines,
  subtractLines,
  topLines,
  uniqueLines,
} from './lines/exact-jobs';
export type { CompareOptions, CompareResult, DuplicatesOptions, DuplicatesResult } from './lines/exact-jobs';
export type { ExactOptions, TopOptions, TopResult } from './lines/exact-jobs';
export { addToFilter } from './filter-file/add-lines';
export type { AddOptions, AddResult } from './filter-file/add-lines';
export { openFilter } from './filter-file/open-filter';
export type { OpenOptions } from './filter-file/open-filter';
export type { WritableFilterFile } from './filter-file/writable-file';
export type { FilterFile } from './filter-file/filter-file';
export type { FilterInfo, FilterStats } from './filter-file/filter-info';
export { filterInfo, verifyFilter } from './filter-file/inspecting';
export { mergeFilters } from './filter-file/merging';
export { loadFilter, saveFilter } from './filter-file/saving';
export type { KeyOptions } from './text/key-options';
export type { Input } from './io/input';
export type { JobOptions, MemoryOptions, Progress, ReplaceOptions } from './io/job';
export { splitLines } from './lines/split';
export type { SplitOptions, SplitResult } from './lines/split';

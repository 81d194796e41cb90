import { backendInfo } from 'bitloom';
import { startFilterPanel } from './filter-panel';
import { ignoreRepeatedClicks, show } from './page';
import { startRacePanel } from './race-panel';
import { startRingPanel } from './ring-panel';

const { backend, simd } = backendInfo();
show(
  'backend',
  backend === 'wasm' ? `Running on WASM${simd ? ' with SIMD' : ''}` : 'Running on JS, as WASM is not allowed here'
);

ignoreRepeatedClicks();
startFilterPanel();
startRingPanel();
startRacePanel();

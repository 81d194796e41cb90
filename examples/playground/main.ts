import { backendInfo } from 'bitloom';
import { startFilterPanel } from './filter-panel';
import { show } from './page';
import { startRacePanel } from './race-panel';
import { startRingPanel } from './ring-panel';

const { backend, simd, reason } = backendInfo();
show('backend', backend === 'wasm' ? `Running on WASM${simd ? ' with SIMD' : ''}` : `Running on JS: ${reason}`);

startFilterPanel();
startRingPanel();
startRacePanel();

import { answerCalls } from '../../../system/worker-calls.ts';
import { PathIndex } from './path-index.ts';

const index = new PathIndex();

answerCalls({ methods: () => index, close() {} });

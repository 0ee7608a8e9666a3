import { answerCalls } from '../../system/worker-calls.ts';
import { shrink } from './shrink.ts';

answerCalls({ methods: () => ({ shrink }), close() {} });

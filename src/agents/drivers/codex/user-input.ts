import type { Answer, Choice, NewQuestion } from '../../../protocol/question.ts';
import { type Fields, listOf, stringOf } from '../../../system/fields.ts';

type AskQuestion = (question: NewQuestion) => Promise<Answer | undefined>;

/** Puts the model's questions to the user one by one. Those after a dismissed one go unanswered too. */
export async function askUser(questions: Fields[], ask: AskQuestion): Promise<Fields> {
  const answers = new Map<string, { answers: string[] }>();
  for (const { id, question, options, isOther, isSecret } of questions) {
    const choices = listOf(options).map(({ label, description }, at): Choice => ({
      id: String(at),
      label: String(label),
      detail: stringOf(description),
    }));
    if (isOther || choices.length === 0) {
      const label = choices.length > 0 ? 'Something else' : 'Your answer';
      choices.push({ id: 'other', label, input: { secret: isSecret === true } });
    }
    const answer = await ask({ kind: 'choice', title: String(question), choices });
    if (answer?.type !== 'choice') break;
    const said = answer.id === 'other' ? answer.text : choices[Number(answer.id)]?.label;
    answers.set(String(id), { answers: said ? [said] : [] });
  }
  return { answers: Object.fromEntries(answers) };
}

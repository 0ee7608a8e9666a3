const DAY = 86_400_000;
/** How far before and after a period a time still counts half. */
const BEFORE = 2 * DAY;
const AFTER = 5 * DAY;
/** The share by which a time named in the query raises a score. */
export const DATE_BONUS = 3;
const MONTHS = 'january february march april may june july august september october november december'.split(
  ' ',
);
const UNIT_DAYS: Record<string, number> = { day: 1, week: 7, month: 30, year: 365 };
const COUNTS = ['a', 'two', 'three', 'four', 'five', 'six'];

const MONTH = `(?<month>${MONTHS.join('|')})`;
const DAY_OF_MONTH = String.raw`(?<day>[12]\d|3[01]|0?[1-9])(?:st|nd|rd|th)?\b`;
const YEAR = String.raw`(?<year>20\d\d)`;
const CALENDAR = [
  String.raw`${YEAR}-(?<month>0[1-9]|1[0-2])-${DAY_OF_MONTH}`,
  `${DAY_OF_MONTH} (?:of )?${MONTH}(?:,? ${YEAR})?`,
  `${MONTH} ${DAY_OF_MONTH}(?:,? ${YEAR})?`,
  `${MONTH},? ${YEAR}`,
  // Alone, "may" and "march" are as likely to be verbs, and 2048 a size.
  `(?:in|during|of|last|early|late) ${MONTH}`,
  `(?:in|during) ${YEAR}`,
];
const RELATIVE =
  /\b(?:today|yesterday|(?<which>this|last) (?<span>week|month|year)|(?<count>\d{1,3}|a|two|three|four|five|six) (?<unit>day|week|month|year)s? ago)\b/i;

export interface Period {
  from: number;
  to: number;
}

export interface DateMention extends Period {
  /** Where it stands in the text. */
  start: number;
  end: number;
}

/** The first time that an English text names, in the local time zone. */
export function findDate(text: string, now: number): DateMention | undefined {
  const relative = RELATIVE.exec(text);
  if (relative) return mention(relative, relativePeriod(relative, now));
  if (!/20\d\d/.test(text) && !MONTHS.some((month) => text.toLowerCase().includes(month))) return undefined;
  for (const form of CALENDAR) {
    const match = new RegExp(`\\b${form}\\b`, 'i').exec(text);
    if (match) return mention(match, calendarPeriod(match, now));
  }
  return undefined;
}

/** 1 within the period, fading over the days around it: people misremember, and tell of things afterwards. */
export function closeness({ from, to }: Period, time: number): number {
  return time < from ? 0.5 ** ((from - time) / BEFORE) : 0.5 ** (Math.max(0, time - to) / AFTER);
}

export function widened({ from, to }: Period): Period {
  return { from: from - BEFORE, to: to + AFTER };
}

function mention(match: RegExpExecArray, period: Period): DateMention {
  return { ...period, start: match.index, end: match.index + match[0].length };
}

function relativePeriod(match: RegExpExecArray, now: number): Period {
  const { which, span, count, unit } = RELATIVE.exec(match[0].toLowerCase())?.groups ?? {};
  const length = (UNIT_DAYS[span ?? unit ?? 'day'] ?? 1) * DAY;
  if (which === 'this') return { from: now - length, to: now };
  if (which === 'last') return { from: now - 2 * length, to: now - length / 4 };
  if (count) {
    const middle = now - (COUNTS.indexOf(count) + 1 || Number(count)) * length;
    return { from: middle - length / 2, to: middle + length / 2 };
  }
  const from = new Date(now).setHours(0, 0, 0, 0) - (/^today/i.test(match[0]) ? 0 : DAY);
  return { from, to: from + DAY };
}

function calendarPeriod({ groups = {} }: RegExpExecArray, now: number): Period {
  const month = groups.month
    ? (Number(groups.month) || MONTHS.indexOf(groups.month.toLowerCase()) + 1) - 1
    : -1;
  const day = Number(groups.day);
  const within = (year: number): Period => {
    const at = (months: number, days = 1): number => new Date(year, months, days).getTime();
    if (month < 0) return { from: at(0), to: at(12) };
    return day ? { from: at(month, day), to: at(month, day + 1) } : { from: at(month), to: at(month + 1) };
  };
  if (groups.year) return within(Number(groups.year));
  const year = new Date(now).getFullYear();
  return within(within(year).from > now ? year - 1 : year);
}

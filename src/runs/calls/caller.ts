// What an agent that hands work on sees of the engine, in this process or through a channel.

export interface Caller {
  delegate(job: Job, call: Call): Promise<Reply>;
  /** Answers or re-instructs an agent, and returns as the call that started it would. */
  send(id: string, message: string, call: Call): Promise<Reply>;
  output(id: string, wait: boolean, call: Call): Promise<Reply>;
  stop(id: string): Promise<Reply>;
}

export interface Job {
  prompt: string;
  description?: string;
}

export interface Call {
  /** Stops the work that this call set going. */
  signal?: AbortSignal;
  /** After this long the call returns the id, and the work goes on. */
  patienceMs?: number;
  progress?(text: string): void;
  /** Asks the person, never a model. Absent where there is no way to. */
  confirm?(question: string): Promise<boolean>;
}

export interface Reply {
  kind: "result" | "question" | "running" | "aborted";
  /** The run's. */
  id: string;
  text: string;
}

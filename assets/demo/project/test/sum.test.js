import assert from "node:assert/strict";
import { test } from "node:test";
import { sum } from "../src/sum.js";

test("adds up the items", () => assert.equal(sum([1250, 400]), 1650));

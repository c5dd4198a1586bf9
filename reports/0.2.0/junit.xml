<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="voirdire 0.2.0" tests="53" failures="0" errors="0">
  <testsuite name="voirdire 0.2.0" tests="53" failures="0" errors="0" skipped="52">
    <testcase classname="certificates.agentprocess-hotpotqa.resolved" name="GPT-5.2-Thinking (medium) is certified">
      <skipped message="Inconclusive. Precision is 0.852, but its lower bound 0.753 is under the floor 0.8. Its 50 groups are the limit, so more labels on them add little. About 420 more groups like them would settle it, if its precision holds. The number is high because 20 judges were tried together; one takes 810 labels.">Inconclusive. Precision is 0.852, but its lower bound 0.753 is under the floor 0.8. Its 50 groups are the limit, so more labels on them add little. About 420 more groups like them would settle it, if its precision holds. The number is high because 20 judges were tried together; one takes 810 labels.</skipped>
    </testcase>
    <testcase classname="certificates.agentprocess-hotpotqa.resolved" name="GPT-5.2 is certified">
      <skipped message="Inconclusive. Precision is 0.838, but its lower bound 0.743 is under the floor 0.8. Its 50 groups are the limit, so more labels on them add little. About 740 more groups like them would settle it, if its precision holds. The number is high because 20 judges were tried together; one takes 1,500 labels.">Inconclusive. Precision is 0.838, but its lower bound 0.743 is under the floor 0.8. Its 50 groups are the limit, so more labels on them add little. About 740 more groups like them would settle it, if its precision holds. The number is high because 20 judges were tried together; one takes 1,500 labels.</skipped>
    </testcase>
    <testcase classname="certificates.agentprocess-hotpotqa.resolved" name="Kimi-K2.5 is certified">
      <skipped message="Inconclusive. Precision is 0.813, but its lower bound 0.716 is under the floor 0.8. Its 50 groups are the limit, so more labels on them add little. About 6,800 more groups like them would settle it, if its precision holds. The number is high because 20 judges were tried together; one takes 14,000 labels.">Inconclusive. Precision is 0.813, but its lower bound 0.716 is under the floor 0.8. Its 50 groups are the limit, so more labels on them add little. About 6,800 more groups like them would settle it, if its precision holds. The number is high because 20 judges were tried together; one takes 14,000 labels.</skipped>
    </testcase>
    <testcase classname="certificates.agentprocess-hotpotqa.resolved" name="Gemini-3-Flash-Preview-Thinking is certified">
      <skipped message="Inconclusive. Precision is 0.806, but its lower bound 0.713 is under the floor 0.8. Its 50 groups are the limit, so more labels on them add little. About 28,000 more groups like them would settle it, if its precision holds. The number is high because 20 judges were tried together; one takes 57,000 labels.">Inconclusive. Precision is 0.806, but its lower bound 0.713 is under the floor 0.8. Its 50 groups are the limit, so more labels on them add little. About 28,000 more groups like them would settle it, if its precision holds. The number is high because 20 judges were tried together; one takes 57,000 labels.</skipped>
    </testcase>
    <testcase classname="certificates.agentprocess-hotpotqa.resolved" name="GPT-5.2-Chat is certified">
      <skipped message="Inconclusive. Precision is 0.802, but its lower bound 0.706 is under the floor 0.8. It is so close to the floor that no practical number of labels would settle it.">Inconclusive. Precision is 0.802, but its lower bound 0.706 is under the floor 0.8. It is so close to the floor that no practical number of labels would settle it.</skipped>
    </testcase>
    <testcase classname="certificates.agentprocess-hotpotqa.resolved" name="Kimi-K2.5-Thinking is certified">
      <skipped message="Rejected. Precision 0.783 is under the floor 0.8: 43 of 198 such verdicts are wrong.">Rejected. Precision 0.783 is under the floor 0.8: 43 of 198 such verdicts are wrong.</skipped>
    </testcase>
    <testcase classname="certificates.agentprocess-hotpotqa.resolved" name="Gemini-3-Flash-Preview is certified">
      <skipped message="Rejected. Precision 0.779 is under the floor 0.8: 45 of 204 such verdicts are wrong.">Rejected. Precision 0.779 is under the floor 0.8: 45 of 204 such verdicts are wrong.</skipped>
    </testcase>
    <testcase classname="certificates.agentprocess-hotpotqa.resolved" name="DeepSeek-V3.2-Thinking is certified">
      <skipped message="Rejected. Precision 0.761 is under the floor 0.8: 48 of 201 such verdicts are wrong.">Rejected. Precision 0.761 is under the floor 0.8: 48 of 201 such verdicts are wrong.</skipped>
    </testcase>
    <testcase classname="certificates.agentprocess-hotpotqa.resolved" name="DeepSeek-V3.2 is certified">
      <skipped message="Rejected. Precision 0.756 is under the floor 0.8: 47 of 193 such verdicts are wrong.">Rejected. Precision 0.756 is under the floor 0.8: 47 of 193 such verdicts are wrong.</skipped>
    </testcase>
    <testcase classname="certificates.agentprocess-hotpotqa.resolved" name="Qwen3-4B-Thinking is certified">
      <skipped message="Rejected. Precision 0.724 is under the floor 0.8: 56 of 203 such verdicts are wrong.">Rejected. Precision 0.724 is under the floor 0.8: 56 of 203 such verdicts are wrong.</skipped>
    </testcase>
    <testcase classname="certificates.agentprocess-hotpotqa.resolved" name="Llama-3.2-3B-Instruct is certified">
      <skipped message="Rejected. Precision 0.701 is under the floor 0.8: 66 of 221 such verdicts are wrong.">Rejected. Precision 0.701 is under the floor 0.8: 66 of 221 such verdicts are wrong.</skipped>
    </testcase>
    <testcase classname="certificates.agentprocess-hotpotqa.resolved" name="Qwen3-30B-A3B-Thinking-2507 is certified">
      <skipped message="Rejected. Precision 0.709 is under the floor 0.8: 60 of 206 such verdicts are wrong.">Rejected. Precision 0.709 is under the floor 0.8: 60 of 206 such verdicts are wrong.</skipped>
    </testcase>
    <testcase classname="certificates.agentprocess-hotpotqa.resolved" name="Qwen3-8B is certified">
      <skipped message="Rejected. Precision 0.697 is under the floor 0.8: 64 of 211 such verdicts are wrong.">Rejected. Precision 0.697 is under the floor 0.8: 64 of 211 such verdicts are wrong.</skipped>
    </testcase>
    <testcase classname="certificates.agentprocess-hotpotqa.resolved" name="Llama-3.3-70B-Instruct is certified">
      <skipped message="Rejected. Precision 0.689 is under the floor 0.8: 71 of 228 such verdicts are wrong.">Rejected. Precision 0.689 is under the floor 0.8: 71 of 228 such verdicts are wrong.</skipped>
    </testcase>
    <testcase classname="certificates.agentprocess-hotpotqa.resolved" name="Qwen3-4B-Thinking-2507 is certified">
      <skipped message="Rejected. Precision 0.696 is under the floor 0.8: 66 of 217 such verdicts are wrong.">Rejected. Precision 0.696 is under the floor 0.8: 66 of 217 such verdicts are wrong.</skipped>
    </testcase>
    <testcase classname="certificates.agentprocess-hotpotqa.resolved" name="Qwen3-8B-Thinking is certified">
      <skipped message="Rejected. Precision 0.697 is under the floor 0.8: 60 of 198 such verdicts are wrong.">Rejected. Precision 0.697 is under the floor 0.8: 60 of 198 such verdicts are wrong.</skipped>
    </testcase>
    <testcase classname="certificates.agentprocess-hotpotqa.resolved" name="Qwen3-4B-Instruct-2507 is certified">
      <skipped message="Rejected. Precision 0.685 is under the floor 0.8: 67 of 213 such verdicts are wrong.">Rejected. Precision 0.685 is under the floor 0.8: 67 of 213 such verdicts are wrong.</skipped>
    </testcase>
    <testcase classname="certificates.agentprocess-hotpotqa.resolved" name="Qwen3-4B is certified">
      <skipped message="Rejected. Precision 0.684 is under the floor 0.8: 74 of 234 such verdicts are wrong.">Rejected. Precision 0.684 is under the floor 0.8: 74 of 234 such verdicts are wrong.</skipped>
    </testcase>
    <testcase classname="certificates.agentprocess-hotpotqa.resolved" name="Llama-3.1-8B-Instruct is certified">
      <skipped message="Rejected. Precision 0.668 is under the floor 0.8: 67 of 202 such verdicts are wrong. It does not beat chance (Fisher's test, p = 0.173).">Rejected. Precision 0.668 is under the floor 0.8: 67 of 202 such verdicts are wrong. It does not beat chance (Fisher's test, p = 0.173).</skipped>
    </testcase>
    <testcase classname="certificates.agentprocess-hotpotqa.resolved" name="Qwen3-30B-A3B-Instruct-2507 is certified">
      <skipped message="Rejected. Precision 0.658 is under the floor 0.8: 76 of 222 such verdicts are wrong. It does not beat chance (Fisher's test, p = 0.406).">Rejected. Precision 0.658 is under the floor 0.8: 76 of 222 such verdicts are wrong. It does not beat chance (Fisher's test, p = 0.406).</skipped>
    </testcase>
    <testcase classname="certificates.agentprocess-tau2.resolved" name="GPT-5.2-Thinking (medium) is certified">
      <skipped message="Inconclusive. Precision is 0.839 (with 4 tied or unsure labels: a tie is half right, and unsure is wrong), but its lower bound 0.737 is under the floor 0.8. Its 50 groups are the limit, so more labels on them add little. About 800 more groups like them would settle it, if its precision holds. The number is high because 20 judges were tried together; one takes 1,700 labels.">Inconclusive. Precision is 0.839 (with 4 tied or unsure labels: a tie is half right, and unsure is wrong), but its lower bound 0.737 is under the floor 0.8. Its 50 groups are the limit, so more labels on them add little. About 800 more groups like them would settle it, if its precision holds. The number is high because 20 judges were tried together; one takes 1,700 labels.</skipped>
    </testcase>
    <testcase classname="certificates.agentprocess-tau2.resolved" name="GPT-5.2-Chat is certified">
      <skipped message="Rejected. Precision 0.779 is under the floor 0.8: 21 of 122 such verdicts are wrong (with 6 tied or unsure labels: a tie is half right, and unsure is wrong).">Rejected. Precision 0.779 is under the floor 0.8: 21 of 122 such verdicts are wrong (with 6 tied or unsure labels: a tie is half right, and unsure is wrong).</skipped>
    </testcase>
    <testcase classname="certificates.agentprocess-tau2.resolved" name="Gemini-3-Flash-Preview-Thinking is certified">
      <skipped message="Rejected. Precision 0.769 is under the floor 0.8: 23 of 130 such verdicts are wrong (with 7 tied or unsure labels: a tie is half right, and unsure is wrong).">Rejected. Precision 0.769 is under the floor 0.8: 23 of 130 such verdicts are wrong (with 7 tied or unsure labels: a tie is half right, and unsure is wrong).</skipped>
    </testcase>
    <testcase classname="certificates.agentprocess-tau2.resolved" name="GPT-5.2 is certified">
      <skipped message="Rejected. Precision 0.758 is under the floor 0.8: 24 of 124 such verdicts are wrong (with 6 tied or unsure labels: a tie is half right, and unsure is wrong).">Rejected. Precision 0.758 is under the floor 0.8: 24 of 124 such verdicts are wrong (with 6 tied or unsure labels: a tie is half right, and unsure is wrong).</skipped>
    </testcase>
    <testcase classname="certificates.agentprocess-tau2.resolved" name="Kimi-K2.5-Thinking is certified">
      <skipped message="Rejected. Precision 0.752 is under the floor 0.8: 26 of 145 such verdicts are wrong (with 10 tied or unsure labels: a tie is half right, and unsure is wrong).">Rejected. Precision 0.752 is under the floor 0.8: 26 of 145 such verdicts are wrong (with 10 tied or unsure labels: a tie is half right, and unsure is wrong).</skipped>
    </testcase>
    <testcase classname="certificates.agentprocess-tau2.resolved" name="Kimi-K2.5 is certified">
      <skipped message="Rejected. Precision 0.739 is under the floor 0.8: 28 of 134 such verdicts are wrong (with 7 tied or unsure labels: a tie is half right, and unsure is wrong).">Rejected. Precision 0.739 is under the floor 0.8: 28 of 134 such verdicts are wrong (with 7 tied or unsure labels: a tie is half right, and unsure is wrong).</skipped>
    </testcase>
    <testcase classname="certificates.agentprocess-tau2.resolved" name="DeepSeek-V3.2-Thinking is certified">
      <skipped message="Rejected. Precision 0.736 is under the floor 0.8: 26 of 125 such verdicts are wrong (with 7 tied or unsure labels: a tie is half right, and unsure is wrong).">Rejected. Precision 0.736 is under the floor 0.8: 26 of 125 such verdicts are wrong (with 7 tied or unsure labels: a tie is half right, and unsure is wrong).</skipped>
    </testcase>
    <testcase classname="certificates.agentprocess-tau2.resolved" name="Gemini-3-Flash-Preview is certified">
      <skipped message="Rejected. Precision 0.659 is under the floor 0.8: 48 of 164 such verdicts are wrong (with 8 tied or unsure labels: a tie is half right, and unsure is wrong).">Rejected. Precision 0.659 is under the floor 0.8: 48 of 164 such verdicts are wrong (with 8 tied or unsure labels: a tie is half right, and unsure is wrong).</skipped>
    </testcase>
    <testcase classname="certificates.agentprocess-tau2.resolved" name="DeepSeek-V3.2 is certified">
      <skipped message="Rejected. Precision 0.660 is under the floor 0.8: 41 of 144 such verdicts are wrong (with 8 tied or unsure labels: a tie is half right, and unsure is wrong).">Rejected. Precision 0.660 is under the floor 0.8: 41 of 144 such verdicts are wrong (with 8 tied or unsure labels: a tie is half right, and unsure is wrong).</skipped>
    </testcase>
    <testcase classname="certificates.agentprocess-tau2.resolved" name="Qwen3-8B-Thinking is certified">
      <skipped message="Rejected. Precision 0.601 is under the floor 0.8: 57 of 158 such verdicts are wrong (with 6 tied or unsure labels: a tie is half right, and unsure is wrong).">Rejected. Precision 0.601 is under the floor 0.8: 57 of 158 such verdicts are wrong (with 6 tied or unsure labels: a tie is half right, and unsure is wrong).</skipped>
    </testcase>
    <testcase classname="certificates.agentprocess-tau2.resolved" name="Qwen3-30B-A3B-Thinking-2507 is certified">
      <skipped message="Rejected. Precision 0.576 is under the floor 0.8: 73 of 203 such verdicts are wrong (with 13 tied or unsure labels: a tie is half right, and unsure is wrong).">Rejected. Precision 0.576 is under the floor 0.8: 73 of 203 such verdicts are wrong (with 13 tied or unsure labels: a tie is half right, and unsure is wrong).</skipped>
    </testcase>
    <testcase classname="certificates.agentprocess-tau2.resolved" name="Qwen3-4B-Thinking is certified">
      <skipped message="Rejected. Precision 0.577 is under the floor 0.8: 67 of 175 such verdicts are wrong (with 7 tied or unsure labels: a tie is half right, and unsure is wrong).">Rejected. Precision 0.577 is under the floor 0.8: 67 of 175 such verdicts are wrong (with 7 tied or unsure labels: a tie is half right, and unsure is wrong).</skipped>
    </testcase>
    <testcase classname="certificates.agentprocess-tau2.resolved" name="Llama-3.3-70B-Instruct is certified">
      <skipped message="Rejected. Precision 0.572 is under the floor 0.8: 60 of 159 such verdicts are wrong (with 8 tied or unsure labels: a tie is half right, and unsure is wrong).">Rejected. Precision 0.572 is under the floor 0.8: 60 of 159 such verdicts are wrong (with 8 tied or unsure labels: a tie is half right, and unsure is wrong).</skipped>
    </testcase>
    <testcase classname="certificates.agentprocess-tau2.resolved" name="Qwen3-30B-A3B-Instruct-2507 is certified">
      <skipped message="Rejected. Precision 0.564 is under the floor 0.8: 76 of 202 such verdicts are wrong (with 12 tied or unsure labels: a tie is half right, and unsure is wrong).">Rejected. Precision 0.564 is under the floor 0.8: 76 of 202 such verdicts are wrong (with 12 tied or unsure labels: a tie is half right, and unsure is wrong).</skipped>
    </testcase>
    <testcase classname="certificates.agentprocess-tau2.resolved" name="Llama-3.1-8B-Instruct is certified">
      <skipped message="Rejected. Precision 0.564 is under the floor 0.8: 65 of 172 such verdicts are wrong (with 10 tied or unsure labels: a tie is half right, and unsure is wrong).">Rejected. Precision 0.564 is under the floor 0.8: 65 of 172 such verdicts are wrong (with 10 tied or unsure labels: a tie is half right, and unsure is wrong).</skipped>
    </testcase>
    <testcase classname="certificates.agentprocess-tau2.resolved" name="Qwen3-4B-Thinking-2507 is certified">
      <skipped message="Rejected. Precision 0.555 is under the floor 0.8: 70 of 182 such verdicts are wrong (with 11 tied or unsure labels: a tie is half right, and unsure is wrong).">Rejected. Precision 0.555 is under the floor 0.8: 70 of 182 such verdicts are wrong (with 11 tied or unsure labels: a tie is half right, and unsure is wrong).</skipped>
    </testcase>
    <testcase classname="certificates.agentprocess-tau2.resolved" name="Qwen3-8B is certified">
      <skipped message="Rejected. Precision 0.540 is under the floor 0.8: 82 of 202 such verdicts are wrong (with 11 tied or unsure labels: a tie is half right, and unsure is wrong).">Rejected. Precision 0.540 is under the floor 0.8: 82 of 202 such verdicts are wrong (with 11 tied or unsure labels: a tie is half right, and unsure is wrong).</skipped>
    </testcase>
    <testcase classname="certificates.agentprocess-tau2.resolved" name="Qwen3-4B-Instruct-2507 is certified">
      <skipped message="Rejected. Precision 0.537 is under the floor 0.8: 75 of 188 such verdicts are wrong (with 12 tied or unsure labels: a tie is half right, and unsure is wrong).">Rejected. Precision 0.537 is under the floor 0.8: 75 of 188 such verdicts are wrong (with 12 tied or unsure labels: a tie is half right, and unsure is wrong).</skipped>
    </testcase>
    <testcase classname="certificates.agentprocess-tau2.resolved" name="Qwen3-4B is certified">
      <skipped message="Rejected. Precision 0.540 is under the floor 0.8: 72 of 176 such verdicts are wrong (with 9 tied or unsure labels: a tie is half right, and unsure is wrong).">Rejected. Precision 0.540 is under the floor 0.8: 72 of 176 such verdicts are wrong (with 9 tied or unsure labels: a tie is half right, and unsure is wrong).</skipped>
    </testcase>
    <testcase classname="certificates.agentprocess-tau2.resolved" name="Llama-3.2-3B-Instruct is certified">
      <skipped message="Rejected. Precision 0.526 is under the floor 0.8: 63 of 154 such verdicts are wrong (with 10 tied or unsure labels: a tie is half right, and unsure is wrong). It failed on 20 of 237 items, over the cap of 5%. It does not beat chance (Fisher's test, p = 0.096).">Rejected. Precision 0.526 is under the floor 0.8: 63 of 154 such verdicts are wrong (with 10 tied or unsure labels: a tie is half right, and unsure is wrong). It failed on 20 of 237 items, over the cap of 5%. It does not beat chance (Fisher's test, p = 0.096).</skipped>
    </testcase>
    <testcase classname="certificates.crs-arena.resolved" name="FACE is certified">
      <skipped message="Rejected. Precision 0.495 is under the floor 0.8: 47 of 93 such verdicts are wrong.">Rejected. Precision 0.495 is under the floor 0.8: 47 of 93 such verdicts are wrong.</skipped>
    </testcase>
    <testcase classname="certificates.star-booking.resolved" name="star-booking-confirmed is certified">
      <system-out>Certified. Precision is 0.931, and its lower bound 0.903 reaches the floor 0.8.</system-out>
    </testcase>
    <testcase classname="certificates.abc-eval.redundant" name="circular-exchange is certified">
      <skipped message="Rejected. Precision 0.385 is under the floor 0.8: 21 of 39 such verdicts are wrong (with 6 tied or unsure labels: a tie is half right, and unsure is wrong). Recall 0.200 is under its floor 0.5.">Rejected. Precision 0.385 is under the floor 0.8: 21 of 39 such verdicts are wrong (with 6 tied or unsure labels: a tie is half right, and unsure is wrong). Recall 0.200 is under its floor 0.5.</skipped>
    </testcase>
    <testcase classname="certificates.abc-eval.redundant" name="redundant is certified">
      <skipped message="Rejected. Precision 0.355 is under the floor 0.8: 70 of 124 such verdicts are wrong (with 20 tied or unsure labels: a tie is half right, and unsure is wrong).">Rejected. Precision 0.355 is under the floor 0.8: 70 of 124 such verdicts are wrong (with 20 tied or unsure labels: a tie is half right, and unsure is wrong).</skipped>
    </testcase>
    <testcase classname="certificates.abc-eval.redundant" name="ChatGPT is certified">
      <skipped message="Rejected. Precision 0.309 is under the floor 0.8: 69 of 110 such verdicts are wrong (with 14 tied or unsure labels: a tie is half right, and unsure is wrong). Recall 0.450 is under its floor 0.5.">Rejected. Precision 0.309 is under the floor 0.8: 69 of 110 such verdicts are wrong (with 14 tied or unsure labels: a tie is half right, and unsure is wrong). Recall 0.450 is under its floor 0.5.</skipped>
    </testcase>
    <testcase classname="certificates.mt-bench.better" name="gpt-4o is certified">
      <skipped message="Inconclusive. Its mean score is 0.733, but its lower bound 0.582 is under the floor 0.7. It is not yet shown to beat always answering b, which scores 0.528 against its 0.733. Its 42 groups are the limit, so more labels on them add little. About 1,610 more groups like them would settle it, if its score holds. The number is high because 6 judges were tried together; one takes 2,600 labels.">Inconclusive. Its mean score is 0.733, but its lower bound 0.582 is under the floor 0.7. It is not yet shown to beat always answering b, which scores 0.528 against its 0.733. Its 42 groups are the limit, so more labels on them add little. About 1,610 more groups like them would settle it, if its score holds. The number is high because 6 judges were tried together; one takes 2,600 labels.</skipped>
    </testcase>
    <testcase classname="certificates.mt-bench.better" name="mistral-v03 is certified">
      <skipped message="Rejected. Its mean score 0.688 is under the floor 0.7.">Rejected. Its mean score 0.688 is under the floor 0.7.</skipped>
    </testcase>
    <testcase classname="certificates.mt-bench.better" name="gemini_pro is certified">
      <skipped message="Rejected. Its mean score 0.685 is under the floor 0.7.">Rejected. Its mean score 0.685 is under the floor 0.7.</skipped>
    </testcase>
    <testcase classname="certificates.mt-bench.better" name="gemini_flash is certified">
      <skipped message="Rejected. Its mean score 0.672 is under the floor 0.7.">Rejected. Its mean score 0.672 is under the floor 0.7.</skipped>
    </testcase>
    <testcase classname="certificates.mt-bench.better" name="gpt-4o-mini is certified">
      <skipped message="Rejected. Its mean score 0.666 is under the floor 0.7.">Rejected. Its mean score 0.666 is under the floor 0.7.</skipped>
    </testcase>
    <testcase classname="certificates.mt-bench.better" name="llama-31 is certified">
      <skipped message="Rejected. Its mean score 0.639 is under the floor 0.7.">Rejected. Its mean score 0.639 is under the floor 0.7.</skipped>
    </testcase>
    <testcase classname="certificates.mtrag.faithfulness" name="rl_f is certified">
      <skipped message="Rejected. Precision 0.706 is under the floor 0.8: 10 of 34 such verdicts are wrong.">Rejected. Precision 0.706 is under the floor 0.8: 10 of 34 such verdicts are wrong.</skipped>
    </testcase>
    <testcase classname="certificates.mtrag.faithfulness" name="rb_llm is certified">
      <skipped message="Rejected. Precision 0.400 is under the floor 0.8: 15 of 25 such verdicts are wrong. Recall 0.233 is under its floor 0.5. It does not beat chance (Fisher's test, p = 0.596).">Rejected. Precision 0.400 is under the floor 0.8: 15 of 25 such verdicts are wrong. Recall 0.233 is under its floor 0.5. It does not beat chance (Fisher's test, p = 0.596).</skipped>
    </testcase>
  </testsuite>
</testsuites>

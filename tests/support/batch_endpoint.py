"""OpenAI's Files and Batch routes on loopback, as their reference describes them."""

import json
from email.parser import BytesParser

from support.endpoint import Endpoint, Request, Response, failure


class BatchEndpoint(Endpoint):
    """A batch stays in progress until `finish` or `refuse`. `decide` answers each line."""

    def __init__(self, *arguments, **options):
        super().__init__(*arguments, **options)
        self.files, self.batches = {}, {}
        self.checks_while_pending = 0
        """As on Azure, a file is pending for this many looks at it, and until then starts no batch."""

    def respond(self, request):
        match request.method, request.path.partition("?")[0].split("/")[2:]:
            case "POST", ["files"]:
                form = BytesParser().parsebytes(
                    f"Content-Type: {request.headers['content-type']}\n\n".encode() + request.raw
                )
                parts = {
                    part.get_param("name", header="content-disposition"): part for part in form.get_payload()
                }
                if parts["purpose"].get_payload() != "batch" or not parts["file"].get_filename().endswith(
                    ".jsonl"
                ):
                    return failure(400, "Expected a .jsonl file with the purpose batch.")
                return Response(
                    200, {"id": self._store(parts["file"].get_payload(decode=True)), "object": "file"}
                )
            case "GET", ["files", name] if name in self.files:
                self.checks_while_pending -= 1
                status = "pending" if self.checks_while_pending >= 0 else "processed"
                return Response(200, {"id": name, "status": status})
            case "POST", ["batches"] if self.checks_while_pending > 0:
                return failure(400, "The input file is not processed yet.")
            case "GET", ["batches"]:
                return Response(200, {"data": [*reversed(self.batches.values())], "has_more": False})
            case "POST", ["batches"] if request.body["completion_window"] == "24h":
                batch = {**request.body, "id": f"batch_{len(self.files)}", "status": "in_progress"}
                self.batches[batch["id"]] = batch
                return Response(200, batch)
            case "GET", ["batches", name] if name in self.batches:
                return Response(200, self.batches[name])
            case "GET", ["files", name, "content"] if name in self.files:
                return Response(200, self.files[name])
            case "POST", ["chat", "completions"]:
                return super().respond(request)
        return failure(404, "Not found.")

    def lines(self, batch):
        return [json.loads(line) for line in self.files[batch["input_file_id"]].splitlines()]

    @property
    def sizes(self):
        return [len(self.lines(batch)) for batch in self.batches.values()]

    def _running(self):
        return [batch for batch in self.batches.values() if batch["status"] == "in_progress"]

    def finish(self, *, expire_after=None):
        """End the running batches, with their results in reverse order."""
        for batch in self._running():
            lines, good, bad = self.lines(batch), [], []
            assert len({line["custom_id"] for line in lines}) == len(lines)
            for number, line in enumerate(reversed(lines)):
                assert (line["method"], line["url"]) == ("POST", batch["endpoint"])
                result = {"id": f"batch_req_{number}", "custom_id": line["custom_id"]}
                if expire_after is not None and number >= expire_after:
                    bad.append(
                        {**result, "response": None, "error": {"code": "batch_expired", "message": "Late."}}
                    )
                    continue
                answer = super().respond(
                    Request("POST", line["url"], {}, json.dumps(line["body"]).encode(), 0)
                )
                response = {"status_code": answer.status, "request_id": "req", "body": answer.body}
                (good if answer.status == 200 else bad).append(
                    {**result, "response": response, "error": None}
                )
            batch["status"] = "completed" if expire_after is None else "expired"
            for key, results in (("output_file_id", good), ("error_file_id", bad)):
                content = "".join(json.dumps(result) + "\n" for result in results).encode()
                batch[key] = self._store(content) if results else None

    def refuse(self, code, message):
        for batch in self._running():
            batch.update(
                status="failed", errors={"object": "list", "data": [{"code": code, "message": message}]}
            )

    def _store(self, content):
        self.files[name := f"file-{len(self.files)}"] = content
        return name

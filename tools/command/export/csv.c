/* One row for each call, in the order in which each thread's calls end. */
#include <inttypes.h>

#include "command/export/exporter.h"
#include "command/sampling.h"
#include "lib/util/escape.h"

struct csv {
	struct luge_visitor visitor;
	FILE *out;
	const struct luge_recording *recording;
	const struct luge_tracefile *trace;
};

static void begin_thread(struct luge_visitor *visitor, const struct luge_tracefile *trace,
			 const struct luge_tracefile_thread *thread)
{
	struct csv *csv = LUGE_CONTAINER_OF(visitor, struct csv, visitor);

	(void)thread;
	csv->trace = trace;
}

static void write_row(struct luge_visitor *visitor, struct luge_call *call,
		      struct luge_call *parent)
{
	const struct csv *csv = LUGE_CONTAINER_OF(visitor, struct csv, visitor);
	const struct luge_named_function *function =
		&csv->recording->functions.items[call->function];

	(void)parent;
	luge_put_csv(csv->out, csv->trace->host);
	fprintf(csv->out, ",%u,%u,%u,", csv->trace->process.pid, call->thread->tid, call->depth);
	luge_put_csv(csv->out, function->module);
	fputc(',', csv->out);
	luge_put_csv(csv->out, function->name);
	fprintf(csv->out, ",%" PRIu64 ",%" PRIu64 ",%" PRIu64 ",%s",
		csv->recording->start_unix_ns + call->start_ns, call->duration_ns, call->self_ns,
		luge_end_name(call->end));
	if (csv->recording->sampling.period_ns)
		fprintf(csv->out, ",%s",
			luge_timing_name(luge_call_is_sampled(call, csv->recording, csv->trace)));
	fputc('\n', csv->out);
}

static void write_csv(struct luge_export *export)
{
	struct csv csv = {
		.visitor = {.thread_begin = begin_thread, .leave = write_row},
		.out = export->out,
		.recording = &export->session->recording,
	};

	fputs("host,pid,tid,depth,module,function,start_ns,duration_ns,self_ns,end", csv.out);
	fputs(csv.recording->sampling.period_ns ? ",timing\n" : "\n", csv.out);
	luge_session_walk(export->session, &csv.visitor);
}

const struct luge_exporter luge_csv_exporter = {
	.name = "csv",
	.summary = "one row for each call, for DuckDB, ClickHouse or a spreadsheet",
	.write = write_csv,
};

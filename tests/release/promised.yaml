# Later releases keep all of this. `python3 scripts/dev.py surface` adds to it; nothing is taken out.
command agent health: [--format, --format=json, --format=text, --no-color, --no-input, --server, --workspace, 
    argument1]
command agent start: [--format, --format=json, --format=text, --home, --jobs, --no-color, --no-input, --server,
  --token, --workspace]
command agent token: [--format, --format=json, --format=text, --no-color, --no-input, --revoke, --server, 
    --workspace, argument1!]
command alert list: [--format, --format=json, --format=text, --limit, --no-color, --no-input, --server, 
    --tenant, --unsent, --workspace]
command alert test: [--email, --format, --format=json, --format=text, --no-color, --no-input, --server, 
    --tenant, --workspace, argument1]
command audit: [--before, --format, --format=json, --format=text, --limit, --no-color, --no-input, --server, 
    --tenant, --workspace]
command auth login: [--format, --format=json, --format=text, --no-color, --no-input, --password-stdin, 
    --server, --token, --user, --workspace]
command auth logout: [--format, --format=json, --format=text, --no-color, --no-input, --server, --workspace]
command auth password: [--format, --format=json, --format=text, --no-color, --no-input, --password-stdin, 
    --server, --workspace]
command auth status: [--format, --format=json, --format=text, --no-color, --no-input, --server, --workspace]
command backup: [--format, --format=json, --format=text, --no-color, --no-input, --server, --workspace, 
    argument1!]
command clone: [--format, --format=json, --format=text, --name, --no-color, --no-input, --server, --workspace, 
    argument1!]
command completion: [--format, --format=json, --format=text, --no-color, --no-input, --server, --workspace, 
    argument1!, argument1=bash, argument1=fish, argument1=powershell, argument1=zsh]
command credential query: [--format, --format=json, --format=text, --limit, --no-color, --no-input, --server, 
    --sql!, --workspace, argument1!]
command credential schema: [--format, --format=json, --format=text, --no-color, --no-input, --server, 
    --workspace, argument1!]
command credential test: [--format, --format=json, --format=text, --no-color, --no-input, --server, 
    --workspace, argument1!]
command demo: [--format, --format=json, --format=text, --no-color, --no-input, --port, --serve, --server, 
    --workspace, argument1]
command diff: [--format, --format=json, --format=text, --no-color, --no-input, --server, --workspace, 
    argument1!]
command discover: [--dry-run, --exclude, --format, --format=json, --format=text, --include, --no-color, 
    --no-input, --schema, --server, --views, --workspace, argument1!]
command flow backfill: [--agent, --by, --by=day, --by=month, --by=week, --by=year, --dry-run, --executor, 
    --executor=ray, --executor=threads, --force, --format, --format=json, --format=text, --from!, --no-color, 
    --no-input, --push, --restart, --server, --strict, --to!, --var, --workspace, argument1!]
command flow cancel: [--format, --format=json, --format=text, --job, --no-color, --no-input, --server, 
    --workspace, argument1!]
command flow clone: [--format, --format=json, --format=text, --name, --no-color, --no-input, --server, 
    --workspace, argument1!]
command flow logs: [--format, --format=json, --format=text, --job, --no-color, --no-input, --server, --tail, 
    --workspace, argument1!]
command flow preview-node: [--context, --format, --format=json, --format=text, --limit, --no-color, --no-input,
  --node!, --server, --var, --workspace, argument1!]
command flow publish: [--copy-data, --desk!, --force, --format, --format=json, --format=text, --new, 
    --no-color, --no-input, --server, --workspace, argument1!]
command flow restore: [--discard-local, --format, --format=json, --format=text, --no-color, --no-input, 
    --server, --version!, --workspace, argument1!]
command flow run: [--agent, --all, --context, --dry-run, --executor, --executor=ray, --executor=threads, 
    --force, --format, --format=json, --format=text, --no-color, --no-input, --parallel, --push, --server, 
    --strict, --tag, --var, --workspace, argument1]
command flow run-node: [--context, --format, --format=json, --format=text, --limit, --no-color, --no-input, 
    --node!, --server, --var, --workspace, argument1!]
command flow status: [--format, --format=json, --format=text, --no-color, --no-input, --server, --workspace, 
    argument1!]
command flow test-sweep: [--format, --format=json, --format=text, --no-color, --no-input, --server, 
    --workspace, argument1!]
command flow undo: [--dry-run, --format, --format=json, --format=text, --no-color, --no-input, --server, 
    --workspace, argument1!]
command flow verify: [--agent, --context, --dry-run, --force, --format, --format=json, --format=text, 
    --no-color, --no-input, --repair, --server, --var, --workspace, argument1!]
command flow versions: [--format, --format=json, --format=text, --limit, --no-color, --no-input, --server, 
    --show, --workspace, argument1!]
command info: [--dependents, --format, --format=json, --format=text, --no-color, --no-input, --server, 
    --workspace, argument1!]
command init: [--catalog, --executor, --executor=ray, --executor=threads, --format, --format=json, 
    --format=text, --no-color, --no-input, --server, --timezone, --warehouse, --workspace, argument1!, 
    argument2]
command lint: [--format, --format=json, --format=text, --no-color, --no-input, --server, --workspace, 
    argument1]
command list: [--format, --format=json, --format=text, --no-color, --no-input, --remote, --server, --workspace,
  argument1!]
command new agent: [--format, --format=json, --format=text, --name!, --no-color, --no-input, --server, 
    --workspace]
command new credential: [--format, --format=json, --format=text, --name!, --no-color, --no-input, --server, 
    --type!, --workspace]
command new dw-desk: [--format, --format=json, --format=text, --name!, --no-color, --no-input, --server, 
    --workspace]
command new flow: [--format, --format=json, --format=text, --load-type, --load-type=Incremental, 
    --load-type=Temporal, --load-type=Total, --name!, --no-color, --no-input, --server, --workspace]
command new schedule: [--agent, --format, --format=json, --format=text, --name!, --no-color, --no-input, 
    --server, --workspace]
command new table: [--format, --format=json, --format=text, --from-flow!, --key, --name, --no-color, 
    --no-input, --node!, --server, --table-type, --table-type=datalake, --table-type=table, --workspace]
command pull: [--discard-local, --format, --format=json, --format=text, --no-color, --no-input, --server, 
    --workspace, argument1]
command push: [--dry-run, --format, --format=json, --format=text, --no-color, --no-input, --server, 
    --workspace, argument1]
command restore: [--catalog, --format, --format=json, --format=text, --no-color, --no-input, --server, 
    --warehouse, --workspace, argument1!, argument2!]
command rm: [--force, --format, --format=json, --format=text, --no-color, --no-input, --server, --workspace, 
    argument1!]
command scaffold: [--format, --format=json, --format=text, --no-color, --no-input, --server, --workspace, 
    argument1!]
command schedule logs: [--format, --format=json, --format=text, --no-color, --no-input, --server, --tail, 
    --workspace, argument1!]
command schedule next: [--count, --format, --format=json, --format=text, --no-color, --no-input, --server, 
    --workspace, argument1!]
command schedule pause: [--format, --format=json, --format=text, --no-color, --no-input, --server, --workspace,
  argument1!]
command schedule resume: [--format, --format=json, --format=text, --no-color, --no-input, --server, 
    --workspace, argument1!]
command schedule run: [--format, --format=json, --format=text, --no-color, --no-input, --push, --server, 
    --workspace, argument1!]
command schedule status: [--format, --format=json, --format=text, --no-color, --no-input, --server, 
    --workspace]
command schema: [--format, --format=json, --format=text, --no-color, --no-input, --server, --workspace, 
    argument1!]
command serve: [--format, --format=json, --format=text, --host, --jobs, --no-color, --no-input, --port, 
    --server, --workspace]
command sql: [--as-of, --format, --format=json, --format=text, --limit, --no-color, --no-input, --server, 
    --workspace, argument1!]
command status: [--format, --format=json, --format=text, --no-color, --no-input, --server, --workspace]
command table export: [--as-of, --force, --format, --format=json, --format=text, --no-color, --no-input, 
    --output!, --server, --type, --type=csv, --type=csv-br, --type=parquet, --type=xlsx, --workspace, -o!, 
    argument1!]
command table history: [--format, --format=json, --format=text, --limit, --no-color, --no-input, --server, 
    --workspace, argument1!]
command table maintain: [--format, --format=json, --format=text, --no-color, --no-input, --server, --workspace,
  argument1!]
command table preview: [--as-of, --format, --format=json, --format=text, --limit, --no-color, --no-input, 
    --server, --workspace, argument1!]
command table truncate: [--format, --format=json, --format=text, --no-color, --no-input, --server, --workspace,
  argument1!]
command tenants add: [--built-in-agent, --executor, --executor=ray, --executor=threads, --format, 
    --format=json, --format=text, --name, --no-color, --no-input, --server, --timezone, --warehouse, 
    --workspace, argument1!]
command tenants list: [--format, --format=json, --format=text, --no-color, --no-input, --server, --workspace]
command tenants set: [--executor!, --executor=ray, --executor=threads, --format, --format=json, --format=text, 
    --no-color, --no-input, --server, --tenant, --workspace]
command token list: [--format, --format=json, --format=text, --no-color, --no-input, --server, --tenant, 
    --workspace]
command token new: [--days, --format, --format=json, --format=text, --name!, --no-color, --no-input, --role, 
    --role=admin, --role=editor, --role=viewer, --server, --tenant, --user, --workspace]
command token revoke: [--format, --format=json, --format=text, --no-color, --no-input, --server, --tenant, 
    --workspace, argument1!]
command user add: [--existing, --format, --format=json, --format=text, --no-color, --no-input, --no-password, 
    --password-stdin, --role, --role=admin, --role=editor, --role=viewer, --server, --tenant, --workspace, 
    argument1!]
command user list: [--format, --format=json, --format=text, --no-color, --no-input, --server, --tenant, 
    --workspace]
command user password: [--format, --format=json, --format=text, --no-color, --no-input, --password-stdin, 
    --server, --tenant, --workspace, argument1!]
command user remove: [--format, --format=json, --format=text, --no-color, --no-input, --server, --tenant, 
    --workspace, argument1!]
command user role: [--format, --format=json, --format=text, --no-color, --no-input, --server, --tenant, 
    --workspace, argument1!, argument2!, argument2=admin, argument2=editor, argument2=viewer]
credential bigquery: [ApiEndpoint, Dataset, JsonKey, Location, MaximumBytesBilled, ProjectId!]
credential duckdb: [database!]
credential firebird: [charset, database!, dialect, dialect=1, dialect=3, hostname, port, serverType, 
    serverType=Default, serverType=Embedded, username!]
credential informix: [database!, hostname!, informixserver!, port, protocol, protocol=onsocssl, 
    protocol=onsoctcp, username!]
credential iris: [database!, hostname!, port, sslconfig, username!]
credential llm: [base_url!, model!]
credential mysql: [database!, hostname!, port, sslcert, sslkey, sslmode, sslmode=disable, sslmode=prefer, 
    sslmode=require, sslmode=verify-ca, sslmode=verify-full, sslrootcert, username!]
credential odbc: [odbcconnection!, secureFields]
credential oracle: [config_dir, datasource!, lib_dir, thick, username!, wallet_location]
credential postgresql: [charset, database!, hostname!, port, sslcert, sslkey, sslmode, sslmode=allow, 
    sslmode=disable, sslmode=prefer, sslmode=require, sslmode=verify-ca, sslmode=verify-full, sslrootcert, 
    username!]
credential sqlserver: [database!, encrypt, encrypt=mandatory, encrypt=optional, encrypt=strict, 
    hostNameInCertificate, hostname!, port, trustServerCertificate, username!]
file agent: [ativo, descricao, nome!]
file credential: [agentId, config, key!, max_connections, nome!, password, password_env, retries, type!]
file dw-desk: [descricao, nome!]
file flow: [accept_warnings, development_variables, development_variables.key!, development_variables.value, 
    key_sweep, key_sweep.credentialId!, key_sweep.sql!, load_type!, load_type=Incremental, load_type=Temporal, 
    load_type=Total, load_type_column, lookback, max_loss, nodes!, nodes.Connections!, nodes.Connections.from!,
  nodes.Connections.to!, nodes.Processors!, nodes.Processors.complete_id, nodes.Processors.description, 
    nodes.Processors.inputs, nodes.Processors.internalId!, nodes.Processors.kind!, nodes.Processors.metadata, 
    nodes.Processors.options, nodes.Processors.x, nodes.Processors.y, nome!, owners, owners.userId!, table, 
    table.id, table.nome, tags, tokenId, write_mode, write_mode=append, write_mode=replace_all, 
    write_mode=replace_window, write_mode=upsert]
file header: [id, kind!, kind=agent, kind=credential, kind=dw-desk, kind=flow, kind=schedule, kind=table, 
    kind=variables, lumo!, lumo=v2, tenantId!]
file schedule: [ativo, flows, flows.context, flows.flow_etl_id!, nome!, notify, sendmail_emails, 
    sendmail_error, sendmail_missed, sendmail_success, timezone, tokenId, triggers, triggers.config, 
    triggers.config.credential, triggers.config.kind, triggers.config.kind=query-scalar, triggers.config.sql, 
    triggers.config.timeout_seconds, triggers.end_time, triggers.expression, triggers.period, 
    triggers.start_time, triggers.start_when, triggers.type!, triggers.type=CDC, triggers.type=Cron, 
    triggers.type=Day, triggers.type=Hour, triggers.type=Minute, triggers.type=Month, triggers.type=Week]
file table: [checks, checks.not_null, checks.severity, checks.severity=error, checks.severity=warning, 
    checks.sql, checks.unique, columns, columns.description, columns.label, columns.mask, description, deskId, 
    key_columns, key_type, key_type=duplicate, key_type=unique, nome!, originFlowId, partition_column, 
    retention, table_type, table_type=datalake, table_type=table]
file variables: [items, items.agent_overrides, items.agent_overrides.tokenId!, items.agent_overrides.value, 
    items.description, items.is_secret, items.key!, items.value]
node AIExtract: [Columns!, Concurrency, Credential!, Fields!, Fields.Description, Fields.Name!, 
    Fields.Required, Fields.Type, Fields.Values, MaxCalls, Parameters, Prompt!, RequestsPerMinute, Retries, 
    Timeout]
node CSharpProcessor: [Code, Script, Timeout]
node ExtractBigQuery: [Credential!, CredentialColumn, SQL!, Slices, SplitBy, Timeout]
node ExtractDatalake: [Columns, SQL, TableID!]
node ExtractDuckDB: [Credential!, CredentialColumn, SQL!, Slices, SplitBy, Timeout]
node ExtractFile: [DataPath, DateFormat, Decimal, 'Decimal=,', Decimal=., FileColumn, FooterRows, HeaderRow, 
    NullValues, Path!, Sheet, Types]
node ExtractFirebird: [Credential!, CredentialColumn, SQL!, Slices, SplitBy, Timeout]
node ExtractInformix: [Credential!, CredentialColumn, SQL!, Slices, SplitBy, Timeout]
node ExtractInterSystemsIRIS: [Credential!, CredentialColumn, SQL!, Slices, SplitBy, Timeout]
node ExtractLakehouse: [Columns, Filter, Filter.and, Filter.column, Filter.op, Filter.op=between, Filter.op=eq,
  Filter.op=ge, Filter.op=gt, Filter.op=in, Filter.op=is_null, Filter.op=le, Filter.op=like, Filter.op=lt, 
    Filter.op=ne, Filter.op=not_null, Filter.or, Filter.value, TableID!]
node ExtractMySQL: [Credential!, CredentialColumn, SQL!, Slices, SplitBy, Timeout]
node ExtractODBC: [Credential!, CredentialColumn, SQL!, Slices, SplitBy, Timeout]
node ExtractOracleDB: [Credential!, CredentialColumn, SQL!, Slices, SplitBy, Timeout]
node ExtractPostgreSQL: [Credential!, CredentialColumn, SQL!, Slices, SplitBy, Timeout]
node ExtractSQLServer: [Credential!, CredentialColumn, SQL!, Slices, SplitBy, Timeout]
node ExtractStaticCSV: [Content, DateFormat, Decimal, 'Decimal=,', Decimal=., Delimiter, Encoding, FileColumn, 
    FooterRows, HeaderRow, NullValues, Path, Types]
node HTTPRequest: [Auth, Auth.Body, Auth.ClientID, Auth.ClientIn, Auth.ClientIn=body, Auth.ClientIn=header, 
    Auth.ClientSecret, Auth.Headers, Auth.In, Auth.In=header, Auth.In=query, Auth.Method, Auth.Method=GET, 
    Auth.Method=PATCH, Auth.Method=POST, Auth.Method=PUT, Auth.Name, Auth.Password, Auth.Prefix, Auth.Scope, 
    Auth.Token, Auth.TokenPath, Auth.Type!, Auth.Type=api_key, Auth.Type=basic, Auth.Type=bearer, 
    Auth.Type=login, Auth.Type=oauth2, Auth.URL, Auth.Username, Body, CAFile, Concurrency, DataPath, 
    EmptyStatus, EmptyWhen, Encoding, Headers, Loop, Loop.As, Loop.Column, Loop.Name!, Loop.Values, Method, 
    Method=GET, Method=PATCH, Method=POST, Method=PUT, Pagination, Pagination.HasMorePath, Pagination.In, 
    Pagination.In=body, Pagination.In=header, Pagination.In=query, Pagination.MaxPages, Pagination.NextPath, 
    Pagination.PagesPath, Pagination.Parameter, Pagination.Start, Pagination.TotalPath, Pagination.Type!, 
    Pagination.Type=cursor, Pagination.Type=next_link, Pagination.Type=offset, Pagination.Type=page, Query, 
    RequestsPerMinute, Retries, Timeout, Types, URL!]
node InsertDatawarehouse: [Mode, Mode=Datalake, Mode=Datawarehouse, PartitionType, PartitionType=DAY, 
    PartitionType=MONTH, PartitionType=NONE, PartitionType=YEAR, PrimaryKeys, TableID!]
node Join: [ChavesPrimario!, ChavesSecundario!, ColunasATrazer!, TipoJoin, TipoJoin=FULL, TipoJoin=INNER, 
    TipoJoin=LEFT, TipoJoin=RIGHT]
node PythonConfigurator: [Code, Script, Timeout]
node PythonProcessor: [Code, Script, Timeout]
node SQLProcessor: [SQL!]
node Union: [Distinct]
python comporta.ComportaError: [exit_code]
python comporta.ComportaError(): [1.cause!, 2.advice]
python comporta.Connection: [query, server, tables]
python comporta.Connection.query(): [1.sql!, 2.limit]
python comporta.Connection.server(): []
python comporta.Connection.tables(): []
python comporta.Dialect: [backslashes, day_literal, dollar_strings, escape_strings, fraction_digits, 
    hash_comments, mysql_comments, name_quotes, nested_comments, plain_names, python_strings, q_strings, 
    sqlglot, statements, zone_offsets]
python comporta.Dialect(): [backslashes, day_literal, dollar_strings, escape_strings, fraction_digits, 
    hash_comments, mysql_comments, name_quotes, nested_comments, plain_names, python_strings, q_strings, 
    sqlglot, statements, zone_offsets]
python comporta.Input: [id, open]
python comporta.Input.open(): []
python comporta.NodeContext: [check_cancelled, hide, home, limit, log, scratch, warn, zone]
python comporta.NodeContext.check_cancelled(): []
python comporta.NodeContext.hide(): [1.secrets]
python comporta.NodeContext.log(): [1.line!]
python comporta.NodeContext.warn(): [1.code!, 2.message!]
python comporta.NodeKind: [max_inputs, min_inputs, name, options, run, summary]
python comporta.NodeKind(): [1.name!, 2.summary!, 3.options!, 4.run!, max_inputs, min_inputs]
python comporta.RunFailedError: [exit_code]
python comporta.RunRecord: [action, agent_id, braked, context, deleted, different, discarded, dry_run, 
    duplicates, duration, extra, finished_when, flow_id, inserted, job_id, message, missing, months, nodes, 
    requested_by, rows_in, rows_out, samples, schedule_id, started_when, status, success, tables, unchanged, 
    undoes, updated, variables, warnings]
python comporta.Shape: []
python comporta.Source: [config, connect, count_up_to, dialect, is_local, name, node, title, uses_password]
python comporta.Source(): [config!, connect!, count_up_to, dialect, is_local, name!, node!, title!, 
    uses_password]
python comporta.Source.is_local(): []
python comporta.SourceColumn: [automatic, name, nullable, type]
python comporta.SourceIndex: [columns, unique]
python comporta.SourceTable: [columns, indexes, name, primary_key, rows, schema_name, view]
python comporta.Stream: [batches, schema]
python comporta.Stream(): [1.schema!, 2.batches!]
python comporta.Visit: [broke_off, cannot_connect, home, interrupting, log, password, rejected, timeout, warn, 
    zone]
python comporta.Visit.broke_off(): [1.reason!]
python comporta.Visit.cannot_connect(): [1.reason!, transient]
python comporta.Visit.interrupting(): [1.stop!]
python comporta.Visit.log(): [1.line!]
python comporta.Visit.rejected(): [1.reason!]
python comporta.Visit.warn(): [1.code!, 2.message!]
python comporta.Workspace: [close, read, run]
python comporta.Workspace.close(): []
python comporta.Workspace.read(): [1.table!, as_of]
python comporta.Workspace.run(): [1.flow!, context, dry_run, force, push, variables]
python comporta.open_workspace: [1.path, server]
python comporta.testing.SourceSuite: []
python comporta.testing.Specimen: [config, cut, execute, fraction_digits, has_keys, literals, password, 
    running, slow_query, text_literal, type, types, values, writes, wrong]
python comporta.testing.Specimen(): [1.type!, 2.config!, 3.execute!, 4.password, cut, fraction_digits, 
    has_keys, literals, running, slow_query, text_literal, types, values, writes, wrong]
python comporta.testing.Specimen.text_literal(): [1.text!]
python comporta.testing.TABLE: []
route DELETE /api/v1/agent/processes/{process}: ['200', process!, reply.done]
route DELETE /api/v1/tenants/{tenant_id}/agents/{agent_id}/token: ['200', agent_id!, reply.done, tenant_id!]
route DELETE /api/v1/tenants/{tenant_id}/resources/{kind}/{id}: ['200', force, id!, kind!, reply.done, 
    tenant_id!]
route DELETE /api/v1/tenants/{tenant_id}/tokens/{token_id}: ['200', reply.createdWhen, reply.expiresWhen, 
    reply.id, reply.lastUsedWhen, reply.name, reply.role, reply.role=admin, reply.role=editor, 
    reply.role=viewer, reply.user, reply.userId, tenant_id!, token_id!]
route DELETE /api/v1/tenants/{tenant_id}/users/{user_id}: ['200', reply.done, tenant_id!, user_id!]
route GET /api/v1/agent/leases/{lease}/variables: ['200', lease!, reply.values]
route GET /api/v1/auth/me: ['200', reply.expiresWhen, reply.id, reply.name, reply.tenants, reply.tenants.id, 
    reply.tenants.nome, reply.tenants.role, reply.tenants.role=admin, reply.tenants.role=editor, 
    reply.tenants.role=viewer, reply.tenants.timezone]
route GET /api/v1/tenants/{tenant_id}: ['200', reply.id, reply.identity, reply.nome, reply.timezone, 
    tenant_id!]
route GET /api/v1/tenants/{tenant_id}/agents: ['200', reply.ativo, reply.builtIn, reply.hasToken, reply.host, 
    reply.id, reply.kinds, reply.lastSeenWhen, reply.nome, reply.online, reply.os, reply.processes, 
    reply.running, reply.running.flowId, reply.running.jobId, reply.running.kind, reply.running.startedWhen, 
    reply.version, reply.waiting, tenant_id!]
route GET /api/v1/tenants/{tenant_id}/audit: ['200', before, limit, reply.address, reply.at, reply.id, 
    reply.operation, reply.outcome, reply.sql, reply.subjects, reply.tokenId, reply.user, reply.userId, 
    tenant_id!]
route GET /api/v1/tenants/{tenant_id}/firings/{firing_id}: ['200', firing_id!, reply.cause, 
    reply.cause=catch-up, reply.cause=cdc, reply.cause=manual, reply.cause=trigger, reply.coalesced, 
    reply.dueWhen, reply.finishedWhen, reply.firedWhen, reply.id, reply.late, reply.message, reply.requestedBy,
  reply.scheduleId, reply.startedWhen, reply.status, reply.status=cancelled, reply.status=failed, 
    reply.status=queued, reply.status=running, reply.status=succeeded, reply.status=warning, reply.steps, 
    reply.steps.context, reply.steps.flowId, reply.steps.jobId, reply.steps.message, reply.steps.status, 
    reply.steps.status=cancelled, reply.steps.status=failed, reply.steps.status=pending, 
    reply.steps.status=queued, reply.steps.status=running, reply.steps.status=skipped, 
    reply.steps.status=succeeded, reply.steps.status=warning, reply.steps.warnings, 
    reply.steps.warnings.accepted, reply.steps.warnings.code, reply.steps.warnings.message, tenant_id!, wait]
route GET /api/v1/tenants/{tenant_id}/freshness: ['200', reply.changedWhen, reply.loadedBy, reply.loadedWhen, 
    reply.nome, reply.rows, reply.tableId, tenant_id!]
route GET /api/v1/tenants/{tenant_id}/hidden-flows: ['200', tenant_id!]
route GET /api/v1/tenants/{tenant_id}/last-id/{kind}: ['200', kind!, reply.id, tenant_id!]
route GET /api/v1/tenants/{tenant_id}/resources: ['200', kind, reply.body, reply.managed, reply.ref, 
    reply.version, tenant_id!]
route GET /api/v1/tenants/{tenant_id}/resources/{kind}/{id}: ['200', id!, kind!, reply.payload, tenant_id!]
route GET /api/v1/tenants/{tenant_id}/resources/{kind}/{id}/dependents: ['200', id!, kind!, tenant_id!]
route GET /api/v1/tenants/{tenant_id}/resources/{kind}/{id}/versions: ['200', before, id!, kind!, limit, 
    reply.action, reply.body, reply.savedBy, reply.savedWhen, reply.version, tenant_id!]
route GET /api/v1/tenants/{tenant_id}/resources/{kind}/{id}/versions/{version}: ['200', id!, kind!, 
    reply.action, reply.body, reply.savedBy, reply.savedWhen, reply.version, tenant_id!, version!]
route GET /api/v1/tenants/{tenant_id}/runs: ['200', before, flowId, limit, reply.action, reply.action=load, 
    reply.action=publish, reply.action=repair, reply.action=sweep, reply.action=undo, reply.action=verify, 
    reply.agentId, reply.braked, reply.context, reply.deleted, reply.different, reply.discarded, reply.dryRun, 
    reply.duplicates, reply.duration, reply.extra, reply.finishedWhen, reply.flowId, reply.inserted, 
    reply.jobId, reply.message, reply.missing, reply.months, reply.months.column, reply.months.different, 
    reply.months.extra, reply.months.missing, reply.months.month, reply.months.tableId, reply.nodes, 
    reply.nodes.columns, reply.nodes.columns.name, reply.nodes.columns.type, reply.nodes.duration, 
    reply.nodes.id, reply.nodes.kind, reply.nodes.rows, reply.requestedBy, reply.rowsIn, reply.rowsOut, 
    reply.samples, reply.samples.before, reply.samples.change, reply.samples.columns, reply.samples.rows, 
    reply.samples.tableId, reply.samples.types, reply.scheduleId, reply.startedWhen, reply.status, 
    reply.status=cancelled, reply.status=failed, reply.status=queued, reply.status=running, 
    reply.status=succeeded, reply.status=warning, reply.success, reply.tables, reply.tables.deleted, 
    reply.tables.duplicates, reply.tables.id, reply.tables.inserted, reply.tables.nome, reply.tables.rows, 
    reply.tables.unchanged, reply.tables.updated, reply.tables.version, reply.unchanged, reply.undoes, 
    reply.updated, reply.variables, reply.warnings, reply.warnings.accepted, reply.warnings.code, 
    reply.warnings.message, scheduleId, status, tenant_id!, writingOnly]
route GET /api/v1/tenants/{tenant_id}/runs/{run_id}: ['200', reply.progress, reply.progress.expected, 
    reply.progress.node, reply.progress.rows, reply.progress.step, reply.progress.step=reading, 
    reply.progress.step=waiting, reply.progress.step=writing, reply.record, reply.record.action, 
    reply.record.action=load, reply.record.action=publish, reply.record.action=repair, 
    reply.record.action=sweep, reply.record.action=undo, reply.record.action=verify, reply.record.agentId, 
    reply.record.braked, reply.record.context, reply.record.deleted, reply.record.different, 
    reply.record.discarded, reply.record.dryRun, reply.record.duplicates, reply.record.duration, 
    reply.record.extra, reply.record.finishedWhen, reply.record.flowId, reply.record.inserted, 
    reply.record.jobId, reply.record.message, reply.record.missing, reply.record.months, 
    reply.record.months.column, reply.record.months.different, reply.record.months.extra, 
    reply.record.months.missing, reply.record.months.month, reply.record.months.tableId, reply.record.nodes, 
    reply.record.nodes.columns, reply.record.nodes.columns.name, reply.record.nodes.columns.type, 
    reply.record.nodes.duration, reply.record.nodes.id, reply.record.nodes.kind, reply.record.nodes.rows, 
    reply.record.requestedBy, reply.record.rowsIn, reply.record.rowsOut, reply.record.samples, 
    reply.record.samples.before, reply.record.samples.change, reply.record.samples.columns, 
    reply.record.samples.rows, reply.record.samples.tableId, reply.record.samples.types, 
    reply.record.scheduleId, reply.record.startedWhen, reply.record.status, reply.record.status=cancelled, 
    reply.record.status=failed, reply.record.status=queued, reply.record.status=running, 
    reply.record.status=succeeded, reply.record.status=warning, reply.record.success, reply.record.tables, 
    reply.record.tables.deleted, reply.record.tables.duplicates, reply.record.tables.id, 
    reply.record.tables.inserted, reply.record.tables.nome, reply.record.tables.rows, 
    reply.record.tables.unchanged, reply.record.tables.updated, reply.record.tables.version, 
    reply.record.unchanged, reply.record.undoes, reply.record.updated, reply.record.variables, 
    reply.record.warnings, reply.record.warnings.accepted, reply.record.warnings.code, 
    reply.record.warnings.message, run_id!, tenant_id!, wait]
route GET /api/v1/tenants/{tenant_id}/runs/{run_id}/log: ['200', after, flowId, reply.at, reply.id, reply.text,
  run_id!, tenant_id!]
route GET /api/v1/tenants/{tenant_id}/schedules: ['200', reply.ativo, reply.id, reply.last, reply.last.cause, 
    reply.last.cause=catch-up, reply.last.cause=cdc, reply.last.cause=manual, reply.last.cause=trigger, 
    reply.last.dueWhen, reply.last.finishedWhen, reply.last.id, reply.last.late, reply.last.status, 
    reply.last.status=cancelled, reply.last.status=failed, reply.last.status=queued, reply.last.status=running,
  reply.last.status=succeeded, reply.last.status=warning, reply.nextWhen, reply.nome, reply.overdue, 
    reply.pollFailure, reply.running, reply.timezone, tenant_id!]
route GET /api/v1/tenants/{tenant_id}/schedules/{schedule_id}/firings: ['200', before, limit, reply.cause, 
    reply.cause=catch-up, reply.cause=cdc, reply.cause=manual, reply.cause=trigger, reply.coalesced, 
    reply.dueWhen, reply.finishedWhen, reply.firedWhen, reply.id, reply.late, reply.message, reply.requestedBy,
  reply.scheduleId, reply.startedWhen, reply.status, reply.status=cancelled, reply.status=failed, 
    reply.status=queued, reply.status=running, reply.status=succeeded, reply.status=warning, reply.steps, 
    reply.steps.context, reply.steps.flowId, reply.steps.jobId, reply.steps.message, reply.steps.status, 
    reply.steps.status=cancelled, reply.steps.status=failed, reply.steps.status=pending, 
    reply.steps.status=queued, reply.steps.status=running, reply.steps.status=skipped, 
    reply.steps.status=succeeded, reply.steps.status=warning, reply.steps.warnings, 
    reply.steps.warnings.accepted, reply.steps.warnings.code, reply.steps.warnings.message, schedule_id!, 
    tenant_id!]
route GET /api/v1/tenants/{tenant_id}/schedules/{schedule_id}/next: ['200', count, reply.ativo, 
    reply.pollSeconds, reply.times, reply.timezone, schedule_id!, tenant_id!]
route GET /api/v1/tenants/{tenant_id}/tables/{table_id}/export: ['200', asOf, table_id!, tenant_id!, type]
route GET /api/v1/tenants/{tenant_id}/tables/{table_id}/history: ['200', limit, reply.action, reply.agentId, 
    reply.at, reply.deleted, reply.flowId, reply.inserted, reply.jobId, reply.rows, reply.undoes, 
    reply.updated, reply.version, table_id!, tenant_id!]
route GET /api/v1/tenants/{tenant_id}/tables/{table_id}/preview: ['200', asOf, limit, reply.columns, 
    reply.nodes, reply.nodes.columns, reply.nodes.columns.name, reply.nodes.columns.type, reply.nodes.duration,
  reply.nodes.id, reply.nodes.kind, reply.nodes.rows, reply.rowCount, reply.rows, reply.truncated, reply.types,
  reply.version, reply.version=1, reply.warnings, reply.warnings.accepted, reply.warnings.code, 
    reply.warnings.message, table_id!, tenant_id!]
route GET /api/v1/tenants/{tenant_id}/tables/{table_id}/rows: ['200', asOf, table_id!, tenant_id!]
route GET /api/v1/tenants/{tenant_id}/tokens: ['200', reply.createdWhen, reply.expiresWhen, reply.id, 
    reply.lastUsedWhen, reply.name, reply.role, reply.role=admin, reply.role=editor, reply.role=viewer, 
    reply.user, reply.userId, tenant_id!]
route GET /api/v1/tenants/{tenant_id}/users: ['200', reply.id, reply.name, reply.role, reply.role=admin, 
    reply.role=editor, reply.role=viewer, tenant_id!]
route GET /healthz: ['200', reply.catalog, reply.catalog=failing, reply.catalog=ok, reply.folder, 
    reply.folder=failing, reply.folder=ok, reply.loops, reply.loops=failing, reply.loops=ok, reply.status, 
    reply.status=failing, reply.status=ok]
route GET /metrics: ['200']
route POST /api/v1/agent/jobs: ['200', body.host!, body.kinds!, body.lacking, body.os!, body.process!, 
    body.version!, looks, reply.agentId, reply.assignment, reply.assignment.hasSecretVariables, 
    reply.assignment.hiddenEnvironment, reply.assignment.job, reply.assignment.language, 
    reply.assignment.lease, reply.assignment.leaseSeconds, reply.assignment.patience, reply.assignment.ray, 
    reply.assignment.ray.name, reply.assignment.ray.warehouse, reply.assignment.title, reply.tenantId, wait]
route POST /api/v1/agent/leases/{lease}/end: ['200', body.heartbeat, body.heartbeat.first, 
    body.heartbeat.lines, body.heartbeat.progress, body.outcome!, body.outcome.exitCode, body.outcome.problem, 
    body.outcome.problem.advice, body.outcome.problem.cause!, body.outcome.problem.error!, 
    body.outcome.problem.findings, body.outcome.problem.findings.code!, body.outcome.problem.findings.message!,
  body.outcome.problem.findings.ref!, body.outcome.problem.findings.severity!, 
    body.outcome.problem.findings.severity=error, body.outcome.problem.findings.severity=warning, 
    body.outcome.problem.findings.where!, body.outcome.problem.findings.within, body.outcome.result, lease!, 
    reply.done]
route POST /api/v1/agent/leases/{lease}/free-connection: ['200', body.key!, lease!, reply.done]
route POST /api/v1/agent/leases/{lease}/heartbeat: ['200', body.first, body.lines, body.progress, lease!, 
    reply.cancel]
route POST /api/v1/agent/leases/{lease}/login: ['200', body.key!, lease!, reply.values]
route POST /api/v1/agent/leases/{lease}/rows: ['200', body.columns, body.sql, body.tableId!, body.where, 
    body.where.column, body.where.op!, body.where.parts, body.where.values, lease!]
route POST /api/v1/agent/leases/{lease}/spare-connections: ['200', body.key!, lease!, reply.count, wanted!]
route POST /api/v1/agent/leases/{lease}/take-connection: ['200', body.key!, lease!, reply.held, wait]
route POST /api/v1/auth/login: ['200', body.cookie, body.name!, body.password!, reply.token, reply.user, 
    reply.user.expiresWhen, reply.user.id, reply.user.name, reply.user.tenants, reply.user.tenants.id, 
    reply.user.tenants.nome, reply.user.tenants.role, reply.user.tenants.role=admin, 
    reply.user.tenants.role=editor, reply.user.tenants.role=viewer, reply.user.tenants.timezone]
route POST /api/v1/auth/logout: ['200', reply.done]
route POST /api/v1/auth/password: ['200', body.current!, body.password!, reply.done]
route POST /api/v1/auth/setup: ['200', body.code!, body.cookie, body.name!, body.password!, reply.token, 
    reply.user, reply.user.expiresWhen, reply.user.id, reply.user.name, reply.user.tenants, 
    reply.user.tenants.id, reply.user.tenants.nome, reply.user.tenants.role, reply.user.tenants.role=admin, 
    reply.user.tenants.role=editor, reply.user.tenants.role=viewer, reply.user.tenants.timezone]
route POST /api/v1/tenants/{tenant_id}/agents/{agent_id}/token: ['200', agent_id!, reply.replaced, reply.token,
  tenant_id!]
route POST /api/v1/tenants/{tenant_id}/backfills/finish: ['200', body.jobIds!, body.request!, 
    body.request.agentId, body.request.backfill!, body.request.backfill.basis, body.request.backfill.by, 
    body.request.backfill.by=day, body.request.backfill.by=month, body.request.backfill.by=week, 
    body.request.backfill.by=year, body.request.backfill.first!, body.request.backfill.last!, 
    body.request.dryRun, body.request.flowId!, body.request.restart, body.request.variables, reply.done, 
    tenant_id!]
route POST /api/v1/tenants/{tenant_id}/backfills/plan: ['200', body.agentId, body.backfill!, 
    body.backfill.basis, body.backfill.by, body.backfill.by=day, body.backfill.by=month, body.backfill.by=week,
  body.backfill.by=year, body.backfill.first!, body.backfill.last!, body.dryRun, body.flowId!, body.restart, 
    body.variables, reply.backfill, reply.backfill.basis, reply.backfill.by, reply.backfill.by=day, 
    reply.backfill.by=month, reply.backfill.by=week, reply.backfill.by=year, reply.backfill.first, 
    reply.backfill.last, reply.contexts, reply.finished, reply.finished.action, reply.finished.action=load, 
    reply.finished.action=publish, reply.finished.action=repair, reply.finished.action=sweep, 
    reply.finished.action=undo, reply.finished.action=verify, reply.finished.agentId, reply.finished.braked, 
    reply.finished.context, reply.finished.deleted, reply.finished.different, reply.finished.discarded, 
    reply.finished.dryRun, reply.finished.duplicates, reply.finished.duration, reply.finished.extra, 
    reply.finished.finishedWhen, reply.finished.flowId, reply.finished.inserted, reply.finished.jobId, 
    reply.finished.message, reply.finished.missing, reply.finished.months, reply.finished.months.column, 
    reply.finished.months.different, reply.finished.months.extra, reply.finished.months.missing, 
    reply.finished.months.month, reply.finished.months.tableId, reply.finished.nodes, 
    reply.finished.nodes.columns, reply.finished.nodes.columns.name, reply.finished.nodes.columns.type, 
    reply.finished.nodes.duration, reply.finished.nodes.id, reply.finished.nodes.kind, 
    reply.finished.nodes.rows, reply.finished.requestedBy, reply.finished.rowsIn, reply.finished.rowsOut, 
    reply.finished.samples, reply.finished.samples.before, reply.finished.samples.change, 
    reply.finished.samples.columns, reply.finished.samples.rows, reply.finished.samples.tableId, 
    reply.finished.samples.types, reply.finished.scheduleId, reply.finished.startedWhen, reply.finished.status,
  reply.finished.status=cancelled, reply.finished.status=failed, reply.finished.status=queued, 
    reply.finished.status=running, reply.finished.status=succeeded, reply.finished.status=warning, 
    reply.finished.success, reply.finished.tables, reply.finished.tables.deleted, 
    reply.finished.tables.duplicates, reply.finished.tables.id, reply.finished.tables.inserted, 
    reply.finished.tables.nome, reply.finished.tables.rows, reply.finished.tables.unchanged, 
    reply.finished.tables.updated, reply.finished.tables.version, reply.finished.unchanged, 
    reply.finished.undoes, reply.finished.updated, reply.finished.variables, reply.finished.warnings, 
    reply.finished.warnings.accepted, reply.finished.warnings.code, reply.finished.warnings.message, 
    reply.reason, tenant_id!]
route POST /api/v1/tenants/{tenant_id}/changes: ['200', body.changes!, body.changes.baseVersion!, 
    body.changes.body!, body.changes.ref!, body.dryRun, reply.findings, reply.findings.code, 
    reply.findings.message, reply.findings.ref, reply.findings.severity, reply.findings.severity=error, 
    reply.findings.severity=warning, reply.findings.where, reply.findings.within, reply.resources, 
    reply.resources.body, reply.resources.managed, reply.resources.ref, reply.resources.version, tenant_id!]
route POST /api/v1/tenants/{tenant_id}/credentials/{credential_id}/inspect: ['200', body.counting, 
    body.counting.limit!, body.counting.tables!, body.listTables, credential_id!, reply.counts, reply.server, 
    reply.tables, reply.tables.columns, reply.tables.columns.automatic, reply.tables.columns.name, 
    reply.tables.columns.nullable, reply.tables.columns.type, reply.tables.indexes, 
    reply.tables.indexes.columns, reply.tables.indexes.unique, reply.tables.name, reply.tables.primaryKey, 
    reply.tables.rows, reply.tables.schemaName, reply.tables.view, reply.version, reply.version=1, 
    reply.warnings, reply.warnings.accepted, reply.warnings.code, reply.warnings.message, tenant_id!]
route POST /api/v1/tenants/{tenant_id}/credentials/{credential_id}/query: ['200', body.limit, body.sql!, 
    credential_id!, reply.columns, reply.nodes, reply.nodes.columns, reply.nodes.columns.name, 
    reply.nodes.columns.type, reply.nodes.duration, reply.nodes.id, reply.nodes.kind, reply.nodes.rows, 
    reply.rowCount, reply.rows, reply.truncated, reply.types, reply.version, reply.version=1, reply.warnings, 
    reply.warnings.accepted, reply.warnings.code, reply.warnings.message, tenant_id!]
route POST /api/v1/tenants/{tenant_id}/firings/{firing_id}/cancel: ['202', firing_id!, reply.cause, 
    reply.cause=catch-up, reply.cause=cdc, reply.cause=manual, reply.cause=trigger, reply.coalesced, 
    reply.dueWhen, reply.finishedWhen, reply.firedWhen, reply.id, reply.late, reply.message, reply.requestedBy,
  reply.scheduleId, reply.startedWhen, reply.status, reply.status=cancelled, reply.status=failed, 
    reply.status=queued, reply.status=running, reply.status=succeeded, reply.status=warning, reply.steps, 
    reply.steps.context, reply.steps.flowId, reply.steps.jobId, reply.steps.message, reply.steps.status, 
    reply.steps.status=cancelled, reply.steps.status=failed, reply.steps.status=pending, 
    reply.steps.status=queued, reply.steps.status=running, reply.steps.status=skipped, 
    reply.steps.status=succeeded, reply.steps.status=warning, reply.steps.warnings, 
    reply.steps.warnings.accepted, reply.steps.warnings.code, reply.steps.warnings.message, tenant_id!]
route POST /api/v1/tenants/{tenant_id}/flows/{flow_id}/cancel: ['202', body.jobId, flow_id!, reply.action, 
    reply.action=load, reply.action=publish, reply.action=repair, reply.action=sweep, reply.action=undo, 
    reply.action=verify, reply.agentId, reply.braked, reply.context, reply.deleted, reply.different, 
    reply.discarded, reply.dryRun, reply.duplicates, reply.duration, reply.extra, reply.finishedWhen, 
    reply.flowId, reply.inserted, reply.jobId, reply.message, reply.missing, reply.months, reply.months.column,
  reply.months.different, reply.months.extra, reply.months.missing, reply.months.month, reply.months.tableId, 
    reply.nodes, reply.nodes.columns, reply.nodes.columns.name, reply.nodes.columns.type, reply.nodes.duration,
  reply.nodes.id, reply.nodes.kind, reply.nodes.rows, reply.requestedBy, reply.rowsIn, reply.rowsOut, 
    reply.samples, reply.samples.before, reply.samples.change, reply.samples.columns, reply.samples.rows, 
    reply.samples.tableId, reply.samples.types, reply.scheduleId, reply.startedWhen, reply.status, 
    reply.status=cancelled, reply.status=failed, reply.status=queued, reply.status=running, 
    reply.status=succeeded, reply.status=warning, reply.success, reply.tables, reply.tables.deleted, 
    reply.tables.duplicates, reply.tables.id, reply.tables.inserted, reply.tables.nome, reply.tables.rows, 
    reply.tables.unchanged, reply.tables.updated, reply.tables.version, reply.unchanged, reply.undoes, 
    reply.updated, reply.variables, reply.warnings, reply.warnings.accepted, reply.warnings.code, 
    reply.warnings.message, tenant_id!]
route POST /api/v1/tenants/{tenant_id}/flows/{flow_id}/clone: ['200', body.flowsAbove, body.name, 
    body.tablesAbove, flow_id!, reply.flow, reply.flow.source, reply.flow.target, reply.flow.target.body, 
    reply.flow.target.managed, reply.flow.target.ref, reply.flow.target.version, reply.tables, 
    reply.tables.source, reply.tables.target, reply.tables.target.body, reply.tables.target.managed, 
    reply.tables.target.ref, reply.tables.target.version, tenant_id!]
route POST /api/v1/tenants/{tenant_id}/flows/{flow_id}/publish: ['200', body.copyData, body.deskId!, 
    body.force, body.new, body.version, flow_id!, reply.flow, reply.flow.source, reply.flow.target, 
    reply.flow.target.body, reply.flow.target.managed, reply.flow.target.ref, reply.flow.target.version, 
    reply.notes, reply.removed, reply.run, reply.run.action, reply.run.action=load, reply.run.action=publish, 
    reply.run.action=repair, reply.run.action=sweep, reply.run.action=undo, reply.run.action=verify, 
    reply.run.agentId, reply.run.braked, reply.run.context, reply.run.deleted, reply.run.different, 
    reply.run.discarded, reply.run.dryRun, reply.run.duplicates, reply.run.duration, reply.run.extra, 
    reply.run.finishedWhen, reply.run.flowId, reply.run.inserted, reply.run.jobId, reply.run.message, 
    reply.run.missing, reply.run.months, reply.run.months.column, reply.run.months.different, 
    reply.run.months.extra, reply.run.months.missing, reply.run.months.month, reply.run.months.tableId, 
    reply.run.nodes, reply.run.nodes.columns, reply.run.nodes.columns.name, reply.run.nodes.columns.type, 
    reply.run.nodes.duration, reply.run.nodes.id, reply.run.nodes.kind, reply.run.nodes.rows, 
    reply.run.requestedBy, reply.run.rowsIn, reply.run.rowsOut, reply.run.samples, reply.run.samples.before, 
    reply.run.samples.change, reply.run.samples.columns, reply.run.samples.rows, reply.run.samples.tableId, 
    reply.run.samples.types, reply.run.scheduleId, reply.run.startedWhen, reply.run.status, 
    reply.run.status=cancelled, reply.run.status=failed, reply.run.status=queued, reply.run.status=running, 
    reply.run.status=succeeded, reply.run.status=warning, reply.run.success, reply.run.tables, 
    reply.run.tables.deleted, reply.run.tables.duplicates, reply.run.tables.id, reply.run.tables.inserted, 
    reply.run.tables.nome, reply.run.tables.rows, reply.run.tables.unchanged, reply.run.tables.updated, 
    reply.run.tables.version, reply.run.unchanged, reply.run.undoes, reply.run.updated, reply.run.variables, 
    reply.run.warnings, reply.run.warnings.accepted, reply.run.warnings.code, reply.run.warnings.message, 
    reply.tables, reply.tables.source, reply.tables.target, reply.tables.target.body, 
    reply.tables.target.managed, reply.tables.target.ref, reply.tables.target.version, tenant_id!]
route POST /api/v1/tenants/{tenant_id}/flows/{flow_id}/restore: ['200', body.baseVersion, body.version!, 
    flow_id!, reply.findings, reply.findings.code, reply.findings.message, reply.findings.ref, 
    reply.findings.severity, reply.findings.severity=error, reply.findings.severity=warning, 
    reply.findings.where, reply.findings.within, reply.resources, reply.resources.body, 
    reply.resources.managed, reply.resources.ref, reply.resources.version, tenant_id!]
route POST /api/v1/tenants/{tenant_id}/flows/{flow_id}/test-sweep: ['200', body.body, flow_id!, reply.deleted, 
    reply.keys, reply.message, reply.missing, reply.missingColumns, reply.nome, reply.ok, reply.rows, 
    reply.surplusColumns, reply.tableId, tenant_id!]
route POST /api/v1/tenants/{tenant_id}/previews: ['200', body.body, body.context, body.countAll, body.flowId!, 
    body.limit, body.node!, body.variables, reply.columns, reply.nodes, reply.nodes.columns, 
    reply.nodes.columns.name, reply.nodes.columns.type, reply.nodes.duration, reply.nodes.id, reply.nodes.kind,
  reply.nodes.rows, reply.rowCount, reply.rows, reply.truncated, reply.types, reply.version, reply.version=1, 
    reply.warnings, reply.warnings.accepted, reply.warnings.code, reply.warnings.message, tenant_id!]
route POST /api/v1/tenants/{tenant_id}/resources/{kind}: ['200', body.above, body.body!, kind!, reply.body, 
    reply.managed, reply.ref, reply.version, tenant_id!]
route POST /api/v1/tenants/{tenant_id}/runs: ['202', body.action, body.action=repair, body.action=run, 
    body.action=undo, body.action=verify, body.agentId, body.backfill, body.backfill.basis, body.backfill.by, 
    body.backfill.by=day, body.backfill.by=month, body.backfill.by=week, body.backfill.by=year, 
    body.backfill.first!, body.backfill.last!, body.context, body.dryRun, body.executor, body.executor=ray, 
    body.executor=threads, body.flowId!, body.force, body.undoes, body.variables, body.version, reply.action, 
    reply.action=load, reply.action=publish, reply.action=repair, reply.action=sweep, reply.action=undo, 
    reply.action=verify, reply.agentId, reply.braked, reply.context, reply.deleted, reply.different, 
    reply.discarded, reply.dryRun, reply.duplicates, reply.duration, reply.extra, reply.finishedWhen, 
    reply.flowId, reply.inserted, reply.jobId, reply.message, reply.missing, reply.months, reply.months.column,
  reply.months.different, reply.months.extra, reply.months.missing, reply.months.month, reply.months.tableId, 
    reply.nodes, reply.nodes.columns, reply.nodes.columns.name, reply.nodes.columns.type, reply.nodes.duration,
  reply.nodes.id, reply.nodes.kind, reply.nodes.rows, reply.requestedBy, reply.rowsIn, reply.rowsOut, 
    reply.samples, reply.samples.before, reply.samples.change, reply.samples.columns, reply.samples.rows, 
    reply.samples.tableId, reply.samples.types, reply.scheduleId, reply.startedWhen, reply.status, 
    reply.status=cancelled, reply.status=failed, reply.status=queued, reply.status=running, 
    reply.status=succeeded, reply.status=warning, reply.success, reply.tables, reply.tables.deleted, 
    reply.tables.duplicates, reply.tables.id, reply.tables.inserted, reply.tables.nome, reply.tables.rows, 
    reply.tables.unchanged, reply.tables.updated, reply.tables.version, reply.unchanged, reply.undoes, 
    reply.updated, reply.variables, reply.warnings, reply.warnings.accepted, reply.warnings.code, 
    reply.warnings.message, tenant_id!]
route POST /api/v1/tenants/{tenant_id}/schedules/next: ['200', body.body!, body.count, reply.ativo, 
    reply.pollSeconds, reply.times, reply.timezone, scheduleId, tenant_id!]
route POST /api/v1/tenants/{tenant_id}/schedules/{schedule_id}/firings: ['202', reply.cause, 
    reply.cause=catch-up, reply.cause=cdc, reply.cause=manual, reply.cause=trigger, reply.coalesced, 
    reply.dueWhen, reply.finishedWhen, reply.firedWhen, reply.id, reply.late, reply.message, reply.requestedBy,
  reply.scheduleId, reply.startedWhen, reply.status, reply.status=cancelled, reply.status=failed, 
    reply.status=queued, reply.status=running, reply.status=succeeded, reply.status=warning, reply.steps, 
    reply.steps.context, reply.steps.flowId, reply.steps.jobId, reply.steps.message, reply.steps.status, 
    reply.steps.status=cancelled, reply.steps.status=failed, reply.steps.status=pending, 
    reply.steps.status=queued, reply.steps.status=running, reply.steps.status=skipped, 
    reply.steps.status=succeeded, reply.steps.status=warning, reply.steps.warnings, 
    reply.steps.warnings.accepted, reply.steps.warnings.code, reply.steps.warnings.message, schedule_id!, 
    tenant_id!]
route POST /api/v1/tenants/{tenant_id}/schedules/{schedule_id}/pause: ['200', reply.body, reply.managed, 
    reply.ref, reply.version, schedule_id!, tenant_id!]
route POST /api/v1/tenants/{tenant_id}/schedules/{schedule_id}/resume: ['200', reply.body, reply.managed, 
    reply.ref, reply.version, schedule_id!, tenant_id!]
route POST /api/v1/tenants/{tenant_id}/sql: ['200', body.asOf, body.limit, body.sql!, reply.columns, 
    reply.nodes, reply.nodes.columns, reply.nodes.columns.name, reply.nodes.columns.type, reply.nodes.duration,
  reply.nodes.id, reply.nodes.kind, reply.nodes.rows, reply.rowCount, reply.rows, reply.truncated, reply.types,
  reply.version, reply.version=1, reply.warnings, reply.warnings.accepted, reply.warnings.code, 
    reply.warnings.message, tenant_id!]
route POST /api/v1/tenants/{tenant_id}/tables/{table_id}/maintain: ['200', reply.bytesFreed, 
    reply.filesDeleted, reply.filesMerged, reply.filesWritten, table_id!, tenant_id!]
route POST /api/v1/tenants/{tenant_id}/tables/{table_id}/truncate: ['200', reply.deleted, table_id!, 
    tenant_id!]
route POST /api/v1/tenants/{tenant_id}/tokens: ['200', body.days, body.name!, body.role, body.role=admin, 
    body.role=editor, body.role=viewer, reply.createdWhen, reply.expiresWhen, reply.id, reply.lastUsedWhen, 
    reply.name, reply.role, reply.role=admin, reply.role=editor, reply.role=viewer, reply.token, reply.user, 
    reply.userId, tenant_id!]
route POST /api/v1/tenants/{tenant_id}/users: ['200', body.name!, body.password, body.role!, body.role=admin, 
    body.role=editor, body.role=viewer, reply.token, reply.user, reply.user.id, reply.user.name, 
    reply.user.role, reply.user.role=admin, reply.user.role=editor, reply.user.role=viewer, tenant_id!]
route PUT /api/v1/agent/leases/{lease}/files: ['200', crc32!, full, lease!, reply.name, size!]
route PUT /api/v1/tenants/{tenant_id}/users/{user_id}/password: ['200', body.password!, reply.done, tenant_id!,
  user_id!]
route PUT /api/v1/tenants/{tenant_id}/users/{user_id}/role: ['200', body.role!, body.role=admin, 
    body.role=editor, body.role=viewer, reply.id, reply.name, reply.role, reply.role=admin, reply.role=editor, 
    reply.role=viewer, tenant_id!, user_id!]
settings: [COMPORTA_AGENT_QUIET, COMPORTA_AGENT_TOKEN, COMPORTA_CATALOG, COMPORTA_CONFIG, COMPORTA_DEBUG, 
    COMPORTA_DOTNET, COMPORTA_LANG, COMPORTA_LEASE_SECONDS, COMPORTA_MEMORY_LIMIT, COMPORTA_NOTIFY, 
    COMPORTA_RAY_SECONDS, COMPORTA_SECRET_KEY, COMPORTA_SERVER, COMPORTA_SMTP_FROM, COMPORTA_SMTP_URL, 
    COMPORTA_SQL_TIMEOUT, COMPORTA_TOKEN]

# Each header of 0.1.0 that has moved: what it now includes, and the names that it declared.
# OLD=NEW is a name that has changed. What a wrapper declares is not listed.

forward(cli/commands/command.hpp TO cli/command.hpp cli/options.hpp cli/scenario/scenario.hpp)
forward(cli/commands/commands.hpp TO cli/command_list.hpp cli/single_run.hpp cli/commands/command.hpp
        cli/study/measure.hpp)
forward(cli/commands/help.hpp TO cli/help.hpp cli/commands/command.hpp)
forward(cli/commands/parse.hpp TO cli/parse.hpp cli/commands/command.hpp)
forward(postgres/heap/access.hpp TO postgres/access/access.hpp)
forward(workload/clients/experiment.hpp TO workload/experiment.hpp)
forward(workload/clients/plan.hpp TO workload/clients/group_plan.hpp workload/clients/experiment.hpp
        workload/sql/sql.hpp)
forward(workload/clients/result.hpp TO workload/result.hpp)
forward(workload/clients/simulate.hpp TO workload/simulate.hpp workload/clients/experiment.hpp
        workload/clients/result.hpp)
forward(workload/pgbench/text.hpp TO workload/pgbench/characters.hpp)
# The headers of workload/ that have not moved declared the SQL layer's names through this one.
extend(workload workload/clients/group_plan.hpp WITH workload/sql/sql.hpp)

set(old_namespace cli)
set(new_namespace app)
forward(cli/answers/bottleneck.hpp TO app/findings/bottleneck.hpp NAMES Cause kCauseCount CauseInfo info_of TimeByCause
        time_by_cause)
forward(cli/answers/cliff_range.hpp TO app/answers/cliff_range.hpp cli/scenario/scenario.hpp NAMES CliffRange
        cliff_range)
forward(cli/answers/cliff_search.hpp TO app/answers/cliff_search.hpp cli/answers/trial.hpp NAMES Metric CliffSearch
        Cliff CliffAnswer find_cliff)
forward(cli/answers/commands.hpp TO compat/commands.hpp cli/commands/command.hpp)
forward(cli/answers/evidence.hpp TO app/findings/evidence.hpp workload/clients/experiment.hpp
        workload/clients/result.hpp NAMES kXidsPerSubtransPage span_text has_long_transaction row_wait_share
        makes_multixacts logs_for_decoding slru_buffers slru_setting SlruNeed slru_needs)
forward(cli/answers/fail_if.hpp TO app/answers/fail_if.hpp cli/text/json.hpp NAMES check_conditions met_conditions)
forward(cli/answers/findings.hpp TO app/findings/diagnosis.hpp compat/results.hpp cli/scenario/scenario.hpp
        workload/clients/result.hpp NAMES kFindingKinds)
forward(cli/answers/fixes.hpp TO app/answers/fixes.hpp cli/scenario/scenario.hpp workload/clients/result.hpp NAMES Fix
        released_fixes unreleased_fixes)
forward(cli/answers/sensitivity.hpp TO app/answers/sensitivity.hpp compat/results.hpp cli/scenario/scenario.hpp)
forward(cli/answers/trace.hpp TO app/report/trace.hpp workload/clients/result.hpp NAMES trace_json)
forward(cli/answers/trial.hpp TO app/answers/trial.hpp cli/commands/command.hpp workload/clients/result.hpp NAMES Score
        judged_group score_of run_trial score_all run_command_line)
forward(cli/check/commands.hpp TO compat/commands.hpp cli/commands/command.hpp)
forward(cli/check/random_workload.hpp TO app/answers/random_workload.hpp workload/clients/experiment.hpp NAMES
        random_workload)
forward(cli/import/draft.hpp TO app/import/draft.hpp cli/text/json.hpp NAMES Draft draft_from_logs draft_from_stats)
forward(cli/import/observed.hpp TO compat/results.hpp cli/scenario/scenario.hpp workload/clients/result.hpp)
forward(cli/import/server_stats.hpp TO app/import/server_stats.hpp cli/text/json.hpp NAMES OldestWriter SampledServer
        read_server_stats)
forward(cli/live/commands.hpp TO compat/commands.hpp cli/commands/command.hpp)
forward(cli/report/drawing.hpp TO app/report/drawing.hpp cli/text/json.hpp NAMES Drawing draw)
forward(cli/report/json_schema.hpp TO app/report/json_schema.hpp cli/text/json.hpp NAMES scenario_json_schema)
forward(cli/report/result_json.hpp TO app/report/result_json.hpp compat/results.hpp cli/scenario/scenario.hpp
        workload/clients/result.hpp)
forward(cli/report/result_text.hpp TO app/report/result_text.hpp compat/results.hpp cli/text/json.hpp NAMES result_text
        timeline_text statements_text is_idle_wait)
forward(cli/report/sweep_output.hpp TO app/report/sweep_output.hpp cli/text/json.hpp NAMES SweepOutput)
forward(cli/scenario/cluster.hpp TO app/scenario/cluster.hpp cli/scenario/scenario.hpp NAMES read_cluster)
forward(cli/scenario/conf.hpp TO app/scenario/conf.hpp cli/scenario/files.hpp NAMES read_conf)
forward(cli/scenario/fields.hpp TO app/scenario/fields.hpp cli/text/json.hpp NAMES FieldType Field Fields choice_field
        names_of filled choice_index chosen_enum in_place_of as_duration duration_text)
forward(cli/scenario/files.hpp TO app/scenario/files.hpp cli/text/json.hpp NAMES ScenarioFiles builtin_scenarios)
forward(cli/scenario/groups.hpp TO app/scenario/groups.hpp cli/scenario/scenario.hpp NAMES read_parameters read_groups)
forward(cli/scenario/keys.hpp TO app/scenario/keys.hpp cli/scenario/fields.hpp NAMES kFormat kMaxClients kMaxGroups
        kMaxIntervals kMaxRows kMaxScenarioBytes kMaxSweepPoints scenario_fields machine_fields postgres_fields
        standby_fields schema_fields group_fields series_fields plot_fields panel_fields check_format)
forward(cli/scenario/machines.hpp TO app/scenario/machines.hpp cli/scenario/fields.hpp cli/scenario/files.hpp
        cli/scenario/scenario.hpp NAMES LoadedMachine read_machine cost_fields builtin_profiles)
forward(cli/scenario/overrides.hpp TO app/scenario/overrides.hpp cli/scenario/scenario.hpp NAMES resolve_key
        apply_override read_sweep)
forward(cli/scenario/scenario.hpp TO app/scenario/scenario.hpp cli/text/json.hpp workload/clients/experiment.hpp NAMES
        Override parse_override Axis parse_axis CostInForce ScenarioFiles Scenario load_scenario make_scenario)
forward(cli/scenario/settings.hpp TO app/scenario/settings.hpp cli/text/json.hpp NAMES find_setting apply_settings
        settings_json)
forward(cli/scenario/strategy.hpp TO app/scenario/strategy.hpp cli/scenario/fields.hpp NAMES strategy_fields
        switch_fields read_strategy)
forward(cli/study/folder.hpp TO app/study/folder.hpp cli/study/plan.hpp NAMES SweepFolder run_result_file read_results)
forward(cli/study/measure.hpp TO app/study/measure.hpp compat/results.hpp cli/scenario/scenario.hpp
        workload/clients/result.hpp NAMES kMaxSeeds Repeats)
forward(cli/study/parallel.hpp TO app/study/parallel.hpp NAMES for_each_index)
forward(cli/study/plan.hpp TO app/study/sweep_plan.hpp cli/scenario/scenario.hpp NAMES SweepPlan Shard)
forward(cli/study/progress.hpp TO app/study/progress.hpp NAMES Progress)
forward(cli/study/statistics.hpp TO app/study/statistics.hpp NAMES Estimate estimate_mean)
forward(cli/study/sweep.hpp TO app/study/sweep.hpp cli/study/measure.hpp cli/study/plan.hpp NAMES SweepOptions
        run_sweep)
forward(cli/text/json.hpp TO app/text/json.hpp NAMES kMaxJsonDepth kMaxJsonKeys Json)
forward(cli/text/resources.hpp TO app/text/resources.hpp compat/resources.hpp NAMES Resource program_version)
forward(cli/text/table.hpp TO app/text/table.hpp NAMES Row text_table csv_table)
forward(cli/text/text_file.hpp TO app/text/text_file.hpp NAMES kMaxTextFileBytes decode_text read_text_file write_file)
forward(cli/text/words.hpp TO app/text/words.hpp NAMES lower_case trimmed split parse_number edit_distance match_name
        nearest_name unknown_name wrapped shell_word printable)

set(old_namespace cli::logs)
set(new_namespace app::logs)
forward(cli/import/line_reader.hpp TO app/import/line_reader.hpp NAMES kMaxLineBytes LineReader)
forward(cli/import/log_prefix.hpp TO app/import/log_prefix.hpp NAMES SessionCandidates Prefix parse_prefix)
forward(cli/import/log_reader.hpp TO app/import/log_reader.hpp NAMES LogEntry LogSummary read_log)
forward(cli/import/script_writer.hpp TO app/import/script_writer.hpp cli/import/table_use.hpp NAMES kSerialParameter
        ScriptWriter)
forward(cli/import/statement.hpp TO app/import/statement.hpp NAMES kSlot kMaxStatementBytes Value=LoggedValue
        Statement=LoggedStatement split_statements parse_parameters)
forward(cli/import/table_use.hpp TO app/import/table_use.hpp cli/import/traffic.hpp NAMES SlotUse ColumnUse TableUse
        TableUses)
forward(cli/import/traffic.hpp TO app/import/traffic.hpp cli/import/log_reader.hpp cli/import/value_sample.hpp NAMES
        kLongTransactionSeconds Pattern Shape Traffic read_traffic)
forward(cli/import/value_sample.hpp TO app/import/value_sample.hpp cli/import/statement.hpp NAMES blurred Distribution
        ValueSample)

set(old_namespace cli::live)
set(new_namespace app::live)
forward(cli/live/calibrate.hpp TO compat/commands.hpp cli/commands/command.hpp)
forward(cli/live/export.hpp TO app/live/export.hpp cli/live/plan.hpp NAMES exported_files)
forward(cli/live/hardware_probes.hpp TO app/live/hardware_probes.hpp NAMES Topology read_topology Pinned probe_hardware)
forward(cli/live/line_probe.hpp TO app/live/line_probe.hpp NAMES LockCycle time_lock_cycles cycles_when_apart LineCosts
        simulated_cycle_ns line_costs_for)
forward(cli/live/plan.hpp TO app/live/real_plan.hpp cli/live/server/sandbox.hpp cli/scenario/scenario.hpp
        workload/sql/parse/psql_file.hpp NAMES PlannedGroup kReadyMark kUntilStoppedSeconds Plan=RealPlan make_plan
        is_set_up)
forward(cli/live/server/connection.hpp TO app/live/server/libpq_connection.hpp NAMES Connection=LibpqConnection
        sql_literal)
forward(cli/live/server/sandbox.hpp TO app/live/server/sandbox.hpp cli/live/server/child.hpp
        cli/live/server/connection.hpp NAMES Settings=RealSettings kGuest conf_text Sandbox RealServer)
forward(cli/live/server/xid_census.hpp TO app/live/server/xid_census.hpp cli/live/server/sandbox.hpp NAMES
        ServerPosition position_of XidCensus count_xids take_census keep_subtrans_files)
forward(cli/live/statement_probes.hpp TO app/live/statement_probes.hpp cli/live/server/sandbox.hpp NAMES StatementProbe
        statement_probes idle_transaction_sql Crowding DeepIdle StatementTimer)
forward(cli/live/testbed.hpp TO app/live/real_cluster.hpp cli/live/plan.hpp cli/live/server/xid_census.hpp NAMES
        RealGroup SlruAccesses RealOutcome Purpose Testbed=RealCluster as_version_of)
forward(cli/live/verify.hpp TO compat/commands.hpp cli/commands/command.hpp)

set(old_namespace cli::live)
set(new_namespace app)
forward(cli/live/median.hpp TO app/study/statistics.hpp NAMES median)
forward(cli/live/server/child.hpp TO app/text/child.hpp NAMES Account Launch Child run_program=run_to_end
        DeferredSignals pause_for)

set(old_namespace workload::sql)
set(new_namespace pgsql)
forward(workload/sql/exec/executor.hpp TO sql/exec/executor.hpp workload/sql/exec/transaction_block.hpp
        workload/sql/program.hpp NAMES Cost Task Preparation Frame PrivateTable Executor FrameLease Override Output
        run_statement run_query_statement run_query run_modification fill_cursor settle_waiting settle value_of holds
        warn_once call_server_function call_routine fire_triggers open_table run_table_statement run_commit_actions
        drop_private_table release_advisory_locks note_notification check_writable bounded_span apply_setting)
forward(workload/sql/exec/transaction_block.hpp TO sql/exec/transaction_block.hpp workload/sql/sql.hpp
        workload/sql/tree/statement.hpp NAMES TriggerEvent TransactionBlock)
forward(workload/sql/parse/dialect.hpp TO sql/parse/dialect.hpp compat/sql_text.hpp workload/sql/sql.hpp NAMES
        add_alias_after_group)
forward(workload/sql/parse/lexer.hpp TO sql/parse/lexer.hpp NAMES TokenKind Token Lexer tokenize lower_case
        is_name_start is_name_part is_listed)
forward(workload/sql/parse/node.hpp TO sql/parse/node.hpp NAMES Node kMaxTreeDepth read_parse_tree)
forward(workload/sql/parse/parser.hpp TO sql/parse/parser.hpp compat/sql_text.hpp workload/sql/parse/node.hpp
        workload/sql/sql.hpp NAMES Hint ParsedStatement parse_microseconds refuse)
forward(workload/sql/parse/psql_file.hpp TO sql/parse/psql_file.hpp compat/sql_text.hpp workload/sql/sql.hpp NAMES
        FileStatement)
forward(workload/sql/parse/variables.hpp TO sql/parse/variables.hpp compat/sql_text.hpp workload/sql/sql.hpp NAMES
        kFirstVariableParameter VariableUse find_variables undefined_variable replace_variables placeholder_for
        restore_variables MarkedPiece has_marks split_at_marks)
forward(workload/sql/plan/access_path.hpp TO sql/plan/access_path.hpp workload/sql/plan/context.hpp NAMES relations_in
        AccessChoice choose_access provide_order assume_rows)
forward(workload/sql/plan/context.hpp TO sql/plan/context.hpp workload/sql/parse/parser.hpp workload/sql/program.hpp
        NAMES NamedValue RangeEntry CteBinding Relation Level Scope Variable Context ScopeGuard resolve_column
        expand_star has_input_column entry_for collect_slots)
forward(workload/sql/plan/plan.hpp TO sql/plan/planner.hpp workload/sql/plan/context.hpp NAMES plan_expression
        plan_expressions plan_in_scope plan_text plan_call plan_arguments sequence_named server_call column_name
        is_aggregate has_special_calls plan_query outer_reads plan_with_clause plan_cte plan_target_list
        plan_modification plan_default plan_from_item add_table add_subquery add_set_returning_call make_outer
        add_conditions table_named plan_join)
forward(workload/sql/plpgsql/plpgsql.hpp TO sql/plpgsql/plpgsql.hpp compat/sql_text.hpp
        workload/sql/routine/routines.hpp)
forward(workload/sql/plpgsql/reader.hpp TO sql/plpgsql/reader.hpp workload/sql/parse/lexer.hpp
        workload/sql/plan/context.hpp NAMES BodyReader sqlstate_of)
forward(workload/sql/plpgsql/simple_steps.hpp TO sql/plpgsql/simple_steps.hpp workload/sql/plpgsql/reader.hpp
        workload/sql/routine/routines.hpp NAMES read_simple_step read_row_source read_bound_cursor raise_step
        assign_step)
forward(workload/sql/program.hpp TO sql/program.hpp workload/sql/parse/parser.hpp workload/sql/parse/variables.hpp
        workload/sql/schema/schema.hpp workload/sql/sql.hpp workload/sql/tree/statement.hpp NAMES Command
        NeedsPastedNames Prepared Program NestingGuard)
forward(workload/sql/query/join.hpp TO sql/query/join.hpp workload/sql/exec/executor.hpp NAMES TableReader Join
        throw_serialization_failure)
forward(workload/sql/query/row_buffer.hpp TO sql/query/row_buffer.hpp workload/sql/query/join.hpp NAMES RowOrder
        check_buffered RowBuffer values_of)
forward(workload/sql/query/writer.hpp TO sql/query/writer.hpp workload/sql/query/join.hpp NAMES Writer)
forward(workload/sql/routine/routines.hpp TO sql/routine/routines.hpp compat/sql_text.hpp workload/sql/plan/context.hpp
        NAMES plan_statement plan_query_statement plan_table_statement result_columns routine_for body_of plan_do_block
        add_triggers compile_command pasted_command RoutineBuilder)
forward(workload/sql/schema/data_loader.hpp TO sql/schema/data_loader.hpp workload/sql/plan/context.hpp
        workload/sql/schema/initial_rows.hpp NAMES DataLoader)
forward(workload/sql/schema/definitions.hpp TO sql/schema/definitions.hpp workload/sql/program.hpp NAMES define_table
        table_from_query define_index alter_table define_function define_sequence alter_sequence)
forward(workload/sql/schema/initial_rows.hpp TO sql/schema/initial_rows.hpp workload/sql/schema/schema.hpp NAMES
        LiteralRows run_of_literals column_of_formula shifted repeated advance_sequences resize_tables complete_storage)
forward(workload/sql/schema/loader.hpp TO sql/schema/loader.hpp compat/sql_text.hpp workload/sql/program.hpp)
forward(workload/sql/schema/schema.hpp TO sql/schema/schema.hpp workload/sql/parse/node.hpp
        workload/sql/schema/types.hpp workload/sql/tree/expression.hpp NAMES QualifiedName name_of name_in_text Column
        Index Table ForeignKey Definition Sequence Parameter Function Schema initial_value)
forward(workload/sql/schema/types.hpp TO sql/schema/types.hpp workload/sql/parse/node.hpp workload/sql/value/value.hpp
        NAMES TypeInfo builtin_type offset_after)
forward(workload/sql/sql.hpp TO sql/sql.hpp compat/database.hpp NAMES Protocol VariableLookup Command CommandTraits
        traits_of Program StatementResult=StatementReply SleepHook Executor kStepsPerLoopPass Session)
forward(workload/sql/tree/expression.hpp TO sql/tree/expression.hpp workload/sql/value/functions.hpp NAMES Query Routine
        Statement Slot Op ServerFunction AdvisoryFlag Expr constant unknown_expr slot_expr compound conjunction
        cast_expr expr_list Rows Registers evaluate list_members)
forward(workload/sql/tree/query.hpp TO sql/tree/query.hpp postgres/heap/access.hpp workload/sql/tree/expression.hpp
        NAMES Table KeyBound AccessPath RowLock ColumnLoad Source Aggregate SortKey Assignment TriggerCall WriteKind
        RowAction Modification Cte Query)
forward(workload/sql/tree/statement.hpp TO sql/tree/statement.hpp workload/sql/tree/query.hpp NAMES TableUse PlanSize
        QueryStatement SetStatement TransactionStatement CallStatement TableStatement SessionStatement Statement Step
        Handler Target FrameLayout Effects Parts Routine StatusSlot)
forward(workload/sql/value/functions.hpp TO sql/value/functions.hpp workload/sql/value/value.hpp NAMES Arguments
        PureFunction Builtin find_operator find_function cast_function is_harmless_builtin call_on_vague is_equal
        is_less is_at_most is_greater is_at_least is_distinct add_numbers subtract_numbers multiply_numbers
        divide_numbers remainder_of logical_not array_element make_row unknown_result seeded_random seeded_uuid)
forward(workload/sql/value/value.hpp TO sql/value/value.hpp NAMES Datum ValueType kFirstStandIn kStandInCount
        is_stand_in is_vague to_bool to_integer to_real to_text checked_text convert parse_number is_true is_false
        compare_values hash_value make_array append_elements)

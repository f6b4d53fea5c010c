// Made from the OpenAPI document by `scripts/typescript generate`. Do not edit.

export type paths = Record<string, never>;
export type webhooks = Record<string, never>;
export interface components {
    schemas: {
        Add: {
            /** @description The space to write to, in place of the user's own memories. The user must be one of its writers. */
            space_id?: string | null;
            user_id?: string | null;
            agent_id?: string | null;
            app_id?: string | null;
            run_id?: string | null;
            messages: components["schemas"]["Message"][];
            /**
             * @description Extract facts, if there is a model gateway.
             * @default true
             */
            infer?: boolean;
            metadata?: {
                [key: string]: unknown;
            } | null;
            /** @description When it was said. */
            timestamp?: string | number | null;
            /** @description The speaker's, which decides the day that it was said on. Defaults to the offset of `timestamp`. */
            time_zone?: string | null;
            /** @description The moment from which it is no longer listed or found. A bare date lasts to its end in UTC. */
            expiration_date?: string | number | null;
            /**
             * @description Always show it in the user's profile.
             * @default false
             */
            pinned?: boolean;
            provenance?: components["schemas"]["Provenance"] | null;
            /** @description What else to tell the model that extracts. */
            custom_instructions?: string | null;
            /** @description The caller's own name for one message within its scope. Adding it again replaces it, under the same id. */
            key?: string | null;
            /** @description With `key`: any JSON object, given back as it is and never searched. With it, the message may be blank. */
            value?: {
                [key: string]: unknown;
            } | null;
        };
        Added: {
            event_id: string;
            /**
             * @default PENDING
             * @constant
             */
            status?: "PENDING";
            /** @description Given for an add with a `key`, which can be read and found as soon as it returns. */
            memory_id?: string | null;
        };
        AfterTurn: {
            /** @description The user must be named unless the caller is pinned to a user. */
            user_id?: string | null;
            agent_id?: string | null;
            messages: components["schemas"]["SessionMessage"][];
            /** @description The threshold is 20,000 at first; the session keeps the last one given. */
            commit_token_threshold?: number | null;
            provenance?: components["schemas"]["Provenance"] | null;
            metadata?: {
                [key: string]: unknown;
            } | null;
            expiration_date?: string | number | null;
            time_zone?: string | null;
        };
        AlsoDeleted: {
            id: string;
            /** @enum {string} */
            kind: "upload" | "turn" | "fact";
            /** @description The start of its text. */
            memory: string;
        };
        Append: {
            /** @description The user must be named unless the caller is pinned to a user. */
            user_id?: string | null;
            agent_id?: string | null;
            messages: components["schemas"]["TranscriptMessage"][];
            /** @description The threshold is 20,000 at first; the session keeps the last one given. */
            commit_token_threshold?: number | null;
            provenance?: components["schemas"]["Provenance"] | null;
            metadata?: {
                [key: string]: unknown;
            } | null;
            expiration_date?: string | number | null;
            time_zone?: string | null;
        };
        ArchivePage: {
            summary: string;
            created_at: string;
            messages: {
                [key: string]: unknown;
            }[];
            next: number | null;
        };
        AuditEntry: {
            at: string;
            key_id: string | null;
            user_id: string | null;
            operation: string;
            status: number;
            request_id: string | null;
            /** @description The scope ids that the request named. */
            named: {
                [key: string]: string[];
            };
            ids: string[];
            confirmation_id: string | null;
        };
        AuditPage: {
            results: components["schemas"]["AuditEntry"][];
            next: number | null;
        };
        Change: {
            id: string;
            memory_id: string;
            /** @enum {string} */
            event: "ADD" | "UPDATE" | "DELETE";
            /** @description Why an UPDATE was made: someone edited the memory, or a later statement replaced it. */
            cause?: ("edited" | "replaced") | null;
            old_memory?: string | null;
            new_memory?: string | null;
            input?: {
                [key: string]: string;
            }[];
            user_id: string | null;
            metadata?: {
                [key: string]: unknown;
            };
            provenance?: {
                [key: string]: string;
            };
            categories?: string[];
            expires_at?: string | null;
            /** @default false */
            pinned?: boolean;
            /** @default false */
            superseded?: boolean;
            created_at: string;
            updated_at: string;
            /** @description On the last entry of a reply that stopped at the size limit: the `cursor` that gives the rest. */
            next?: number | null;
        };
        Citation: {
            number: number;
            id: string;
            space_id?: string | null;
            source?: components["schemas"]["Source"] | null;
        };
        Compact: {
            /** @description The user must be named unless the caller is pinned to a user. */
            user_id?: string | null;
            agent_id?: string | null;
            prepare_token?: string | null;
        };
        Compacted: {
            /** @default true */
            ok?: boolean;
            compacted: boolean;
            archive_id?: string | null;
            result: components["schemas"]["Compaction"];
        };
        Compaction: {
            summary: string;
            tokens_before: number;
            tokens_after: number;
            /** @enum {string} */
            mode: "extractive" | "gateway";
        };
        Compose: {
            /** @description The spaces to cover beside the user's own memories, or `*` for all that are open to the user. */
            spaces?: string[] | "*" | null;
            /** @description The user must be named unless the caller is pinned to a user. */
            user_id?: string | null;
            agent_id?: string | null;
            messages: components["schemas"]["WindowMessage"][];
            /** @default 4000 */
            token_budget?: number;
            /** @description Narrows the evidence and the profile, as in a search. */
            filters?: {
                [key: string]: unknown;
            } | null;
            /** @description The day from which "last May" is counted. Defaults to today. */
            reference_date?: string | number | null;
            time_zone?: string | null;
        };
        Composed: {
            episodic_context: string;
            session_context: string;
            retrieved_evidence: string;
            citations: components["schemas"]["Citation"][];
            archive_count: number;
            /** @enum {string} */
            topic: "debugging" | "code_review" | "planning" | "general";
            tokens_returned: number;
        };
        Disposed: {
            disposed: boolean;
            /** @enum {string} */
            reason: "below_token_threshold" | "token_threshold_reached" | "no_such_session";
        };
        Entry: {
            position: number;
            /** @description Its turn, if it has text that was indexed. */
            memory_id: string | null;
            /** @description Null if it has been forgotten. */
            message: {
                [key: string]: unknown;
            } | null;
        };
        Event: {
            event_id: string;
            /** @enum {string} */
            status: "PENDING" | "SUCCEEDED" | "FAILED";
            memory_ids?: string[];
            /** @description The turns kept beside extracted facts. */
            turn_ids?: string[];
            mode?: ("verbatim" | "extracted") | null;
            message?: string | null;
            error?: string | null;
            created_at: string;
            finished_at: string | null;
        };
        FileToUpload: {
            /** @description The name is only a label. It may hold any character, and never shapes the object's key. */
            filename: string;
            size: number;
            content_type?: string | null;
        };
        FileView: {
            filename: string;
            /** @enum {string} */
            status: "pending" | "uploaded" | "aborted" | "processed" | "failed";
            upload_id: string;
            size: number;
            part_size: number;
            part_count: number;
            /** @description How much of the file has been read, from 0 to 1. Text goes from 0 to 1 in one step. */
            progress: number;
            error?: string | null;
            warning?: string | null;
            /** @description A link to the file's bytes, given when one memory is fetched by its id. */
            download_url?: string | null;
            /** @description A link that shows a photo, PDF or recording in a browser, given with `download_url` where that is safe. */
            view_url?: string | null;
            /** @description The media type that `view_url` answers with. */
            view_type?: string | null;
        };
        Forgotten: {
            message: string;
            /** @description Every memory that disappears, of any kind. */
            deleted_count: number;
            confirmation_id: string | null;
            /**
             * @description How many of them were not asked for: the turns behind a fact, or facts that rested only on a turn.
             * @default 0
             */
            also_deleted_count?: number;
            /** @description Up to 20 of those, given by a dry run. */
            also_deleted?: components["schemas"]["AlsoDeleted"][] | null;
        };
        Health: {
            /** @enum {string} */
            status: "ok" | "degraded";
            components: {
                [key: string]: "ok" | "error";
            };
            details: {
                [key: string]: components["schemas"]["Problem"];
            };
        };
        History: components["schemas"]["Change"][];
        ImportAccepted: {
            /** @description One for each user and space. */
            event_ids: string[];
            /**
             * @default PENDING
             * @constant
             */
            status?: "PENDING";
        };
        ImportRequest: {
            /** @description The space to write to, in place of the user's own memories. The user must be one of its writers. */
            space_id?: string | null;
            memories: components["schemas"]["ImportedMemory"][];
        };
        ImportedMemory: {
            /** @description The space to write to, in place of the user's own memories. The user must be one of its writers. */
            space_id?: string | null;
            user_id?: string | null;
            agent_id?: string | null;
            app_id?: string | null;
            run_id?: string | null;
            memory: string;
            key?: string | null;
            value?: {
                [key: string]: unknown;
            } | null;
            /**
             * @default fact
             * @enum {string}
             */
            kind?: "fact" | "turn";
            role?: string | null;
            name?: string | null;
            metadata?: {
                [key: string]: unknown;
            } | null;
            provenance?: components["schemas"]["Provenance"] | null;
            categories?: string[] | null;
            /** @default false */
            superseded?: boolean;
            /** @default false */
            pinned?: boolean;
            expiration_date?: string | number | null;
            /** @description Takes the place of `expiration_date`. */
            expires_at?: string | number | null;
            created_at?: string | number | null;
            updated_at?: string | number | null;
        };
        IssuedKey: {
            id: string;
            user_id: string | null;
            read_only: boolean;
            admin: boolean;
            created_at: string;
            expires_at: string | null;
            revoked_at: string | null;
            /** @description The key itself. Only its hash is stored, so it cannot be shown again. */
            key: string;
        };
        JobPage: {
            count: number;
            results: components["schemas"]["JobView"][];
        };
        JobView: {
            id: string;
            kind: string;
            /** @enum {string} */
            status: "PENDING" | "RUNNING" | "SUCCEEDED" | "FAILED";
            attempts: number;
            /** @description Why it failed, or why its last try did. */
            error: string | null;
            user_id: string | null;
            memory_id: string | null;
            /** @description Up to 200 of the messages that an unfinished or failed job works on. Some may have been forgotten since. */
            memory_ids: string[];
            /** @description The session that such a job works on. */
            session_id: string | null;
            created_at: string;
            finished_at: string | null;
        };
        KeyPage: {
            count: number;
            results: components["schemas"]["KeyView"][];
        };
        KeyRequest: {
            /** @description The user to bind the key to. Without one, the key acts for any user of the workspace. */
            user_id?: string | null;
            /** @default false */
            read_only?: boolean;
            expires_at?: string | number | null;
        };
        KeyView: {
            id: string;
            user_id: string | null;
            read_only: boolean;
            admin: boolean;
            created_at: string;
            expires_at: string | null;
            revoked_at: string | null;
        };
        Manifest: {
            results: components["schemas"]["ManifestEntry"][];
            next: string | null;
        };
        ManifestEntry: {
            id: string;
            /** @enum {string} */
            status: "started" | "in_progress" | "uploaded" | "failed" | "aborted" | "processed";
            metadata: {
                [key: string]: unknown;
            };
        };
        Me: {
            workspace: string;
            /** @description The user that the caller is pinned to. Null for a caller that may act for any user. */
            user_id: string | null;
            read_only: boolean;
            admin: boolean;
        };
        MemberPage: {
            count: number;
            results: components["schemas"]["MemberView"][];
        };
        MemberRequest: {
            /** @enum {string} */
            role: "reader" | "writer";
        };
        MemberView: {
            space_id: string;
            user_id: string;
            /** @enum {string} */
            role: "reader" | "writer";
        };
        MemoryPage: {
            /** @description Matches on all pages. */
            count: number;
            results: components["schemas"]["MemoryView"][];
            /** @description The page stopped at the size limit; ask again with a smaller `page_size`. */
            truncated: boolean;
        };
        MemoryView: {
            id: string;
            /** @enum {string} */
            kind: "upload" | "turn" | "fact";
            memory: string;
            user_id: string | null;
            agent_id: string | null;
            app_id: string | null;
            run_id: string | null;
            /** @description The space that holds it, in which `user_id` is its author. Null for a private memory. */
            space_id: string | null;
            role: string | null;
            name: string | null;
            /** @description A later statement has replaced what it said, or a person has marked it so. */
            superseded: boolean;
            metadata: {
                [key: string]: unknown;
            };
            provenance: {
                [key: string]: string;
            };
            categories: string[];
            pinned: boolean;
            /** @description The last day, in UTC, on which it is found. */
            expiration_date: string | null;
            expires_at: string | null;
            created_at: string;
            updated_at: string;
            /** @description When its text was last said, on the speaker's clock. */
            said_at: string;
            /** @description The caller's own name for it, if it was added with one. */
            key?: string | null;
            value?: {
                [key: string]: unknown;
            } | null;
            /** @description The turns that a fact was drawn from, superseded ones too. Given when it is fetched by its id. */
            turn_ids?: string[] | null;
            /** @description The facts that rest on a turn. Given when it is fetched by its id. */
            fact_ids?: string[] | null;
            memory_id?: string | null;
            memory_type?: string | null;
            raw_memory?: string | null;
            memory_upload_id?: string | null;
            memory_upload_status?: ("started" | "in_progress" | "uploaded" | "failed" | "aborted" | "processed") | null;
            expected_upload_count?: number | null;
            completed_upload_count?: number | null;
            failed_upload_count?: number | null;
            text?: string[] | null;
            photos?: string[] | null;
            audio?: string[] | null;
            video?: string[] | null;
            files?: components["schemas"]["FileView"][] | null;
        };
        /** @description A message of OpenAI's Chat or Responses API, of Anthropic, of Bedrock or of LangChain. */
        Message: {
            /** @default user */
            role?: string;
            /** @description Text, or a list of parts. Tool calls and results are kept as JSON. */
            content?: string | ({
                [key: string]: unknown;
            } | string)[] | {
                [key: string]: unknown;
            } | null;
            name?: string | null;
            timestamp?: string | number | null;
            tool_calls?: {
                [key: string]: unknown;
            }[] | null;
        };
        NewWebhook: {
            id: string;
            url: string;
            events: string[] | null;
            /** @description Its receiver answered 410, so nothing more is sent. */
            disabled: boolean;
            /** @description Why the last try failed, unless one has succeeded since. */
            error: string | null;
            created_at: string;
            /** @description What deliveries are signed with. It is never shown again. */
            secret: string;
        };
        OfUser: {
            /** @description The user must be named unless the caller is pinned to a user. */
            user_id?: string | null;
            agent_id?: string | null;
        };
        OpenSpace: {
            space_id: string;
            created_at: string;
            /** @enum {string} */
            role: "reader" | "writer";
        };
        PartUrl: {
            part_number: number;
            url: string;
        };
        PartUrls: {
            parts: components["schemas"]["PartUrl"][];
        };
        PartsRequest: {
            part_numbers: number[];
        };
        PassagePage: {
            passages: components["schemas"]["PassageView"][];
            start: number;
            /** @description The `start` that reads on, or null at the end. */
            next: number | null;
        };
        PassageView: {
            text: string;
            /** @description Null for a memory that is not an upload. */
            source: components["schemas"]["Source"] | null;
        };
        Prefetch: {
            /** @description The user must be named unless the caller is pinned to a user. */
            user_id?: string | null;
            agent_id?: string | null;
            messages: components["schemas"]["WindowMessage"][];
        };
        Prefetched: {
            /** @enum {string} */
            topic: "debugging" | "code_review" | "planning" | "general";
            prefetched: number;
        };
        Prepared: {
            prepare_token: string;
            archive_id: string;
            extraction_watermark: number;
        };
        Problem: {
            error: string;
        };
        Profile: {
            /** @description The items as a part of a prompt. Empty if there are none. */
            text: string;
            tokens_returned: number;
            items: components["schemas"]["ProfileItem"][];
        };
        ProfileItem: {
            text: string;
            /** @enum {string} */
            category: "identity" | "people" | "constraint" | "preference" | "instruction";
            /** @description When it was last said, on the speaker's clock. */
            said_at: string;
            /** @description The memories that say it, the latest first. */
            memory_ids: string[];
            pinned: boolean;
            /** @description A later statement seems to change it, or it is pinned and superseded. */
            may_have_changed: boolean;
        };
        Progress: {
            memory_id: string;
            /** @enum {string} */
            memory_upload_status: "started" | "in_progress" | "uploaded" | "failed" | "aborted" | "processed";
            expected_upload_count: number;
            completed_upload_count: number;
            failed_upload_count: number;
        };
        Provenance: {
            /** @description Such as `assistant_tool`, `background_review` or `memory_flush`. */
            write_origin?: string | null;
            /** @description Such as `foreground`, `background_review` or `flush_memories`. */
            execution_context?: string | null;
            session_id?: string | null;
            parent_session_id?: string | null;
            platform?: string | null;
            tool_name?: string | null;
            task_id?: string | null;
            tool_call_id?: string | null;
            /** @description Set by the server to the key that wrote; a value sent here is not believed. */
            key_id?: string | null;
        };
        ReceivedPart: {
            part_number: number;
            size: number;
            etag: string;
        };
        ReceivedParts: {
            parts: components["schemas"]["ReceivedPart"][];
        };
        Routes: {
            "GET /health": {
                fields: Record<string, never>;
                reply: components["schemas"]["Health"];
            };
            "GET /v1/audit": {
                fields: {
                    user_id?: string;
                    key_id?: string;
                    confirmation_id?: string;
                    id?: string;
                    since?: string;
                    before?: number;
                    /** @default 100 */
                    page_size?: number;
                };
                reply: components["schemas"]["AuditPage"];
            };
            "GET /v1/events/{id}": {
                fields: {
                    id: string;
                };
                reply: components["schemas"]["Event"];
            };
            "POST /v1/imports": {
                fields: components["schemas"]["ImportRequest"];
                reply: components["schemas"]["ImportAccepted"];
            };
            "GET /v1/jobs": {
                fields: {
                    /** @default 1 */
                    page?: number;
                    /** @default 100 */
                    page_size?: number;
                    /** @enum {string} */
                    status?: "PENDING" | "RUNNING" | "SUCCEEDED" | "FAILED";
                    /**
                     * @description Only jobs whose last try failed, and which wait for another or are in it.
                     * @default false
                     */
                    retrying?: boolean;
                };
                reply: components["schemas"]["JobPage"];
            };
            "POST /v1/jobs/{id}/retry": {
                fields: {
                    id: string;
                };
                reply: components["schemas"]["JobView"];
            };
            "POST /v1/keys": {
                fields: components["schemas"]["KeyRequest"];
                reply: components["schemas"]["IssuedKey"];
            };
            "GET /v1/keys": {
                fields: {
                    /** @default 1 */
                    page?: number;
                    /** @default 100 */
                    page_size?: number;
                    user_id?: string;
                };
                reply: components["schemas"]["KeyPage"];
            };
            "DELETE /v1/keys/{id}": {
                fields: {
                    id: string;
                };
                reply: components["schemas"]["KeyView"];
            };
            "GET /v1/me": {
                fields: Record<string, never>;
                reply: components["schemas"]["Me"];
            };
            "GET /v1/memories": {
                fields: {
                    /** @default 1 */
                    page?: number;
                    /** @default 100 */
                    page_size?: number;
                    spaces?: string[];
                    user_id?: string;
                    agent_id?: string;
                    app_id?: string;
                    run_id?: string;
                    filters?: string;
                    /** @default false */
                    show_expired?: boolean;
                    /**
                     * @description Leave out superseded turns.
                     * @default false
                     */
                    latest_only?: boolean;
                    as_of?: string;
                    time_zone?: string;
                    /** @enum {string} */
                    kind?: "upload" | "turn" | "fact";
                };
                reply: components["schemas"]["MemoryPage"];
            };
            "POST /v1/memories": {
                fields: components["schemas"]["Add"];
                reply: components["schemas"]["Added"];
            };
            "DELETE /v1/memories": {
                fields: {
                    space_id?: string;
                    user_id?: string;
                    agent_id?: string;
                    app_id?: string;
                    run_id?: string;
                    filters?: string;
                    metadata?: string;
                    /**
                     * @description Count what would go, and delete nothing.
                     * @default false
                     */
                    dry_run?: boolean;
                };
                reply: components["schemas"]["Forgotten"];
            };
            "POST /v1/memories/search": {
                fields: components["schemas"]["SearchRequest"];
                reply: components["schemas"]["SearchReply"];
            };
            "GET /v1/memories/{id}": {
                fields: {
                    id: string;
                };
                reply: components["schemas"]["MemoryView"];
            };
            "PUT /v1/memories/{id}": {
                fields: {
                    id: string;
                } & components["schemas"]["UpdateRequest"];
                reply: components["schemas"]["MemoryView"];
            };
            "DELETE /v1/memories/{id}": {
                fields: {
                    id: string;
                    /**
                     * @description This option of mem0's is ignored. A memory's earlier versions and source turns always go with it.
                     * @default true
                     */
                    delete_linked?: boolean;
                    /**
                     * @description Count what would go, and delete nothing.
                     * @default false
                     */
                    dry_run?: boolean;
                };
                reply: components["schemas"]["Forgotten"];
            };
            "GET /v1/memories/{id}/history": {
                fields: {
                    id: string;
                    /**
                     * @description How many changes to pass over.
                     * @default 0
                     */
                    cursor?: number;
                };
                reply: components["schemas"]["History"];
            };
            "GET /v1/memories/{id}/passages": {
                fields: {
                    id: string;
                    upload_id?: string;
                    /**
                     * @description How many passages to pass over.
                     * @default 0
                     */
                    start?: number;
                    /** @default 100 */
                    count?: number;
                    around?: number;
                };
                reply: components["schemas"]["PassagePage"];
            };
            "GET /v1/profile": {
                fields: {
                    user_id?: string;
                    agent_id?: string;
                    /** @default 500 */
                    token_budget?: number;
                    as_of?: string;
                    time_zone?: string;
                };
                reply: components["schemas"]["Profile"];
            };
            "GET /v1/sessions": {
                fields: {
                    /** @default 1 */
                    page?: number;
                    /** @default 100 */
                    page_size?: number;
                    user_id?: string;
                    agent_id?: string;
                };
                reply: components["schemas"]["SessionPage"];
            };
            "GET /v1/sessions/{session_id}": {
                fields: {
                    session_id: string;
                    user_id?: string;
                    agent_id?: string;
                };
                reply: components["schemas"]["SessionView"];
            };
            "POST /v1/sessions/{session_id}/after_turn": {
                fields: {
                    session_id: string;
                } & components["schemas"]["AfterTurn"];
                reply: components["schemas"]["TurnAccepted"];
            };
            "GET /v1/sessions/{session_id}/archives/{archive_id}": {
                fields: {
                    session_id: string;
                    archive_id: string;
                    user_id?: string;
                    agent_id?: string;
                    /**
                     * @description The `next` of the page before.
                     * @default 0
                     */
                    cursor?: number;
                };
                reply: components["schemas"]["ArchivePage"];
            };
            "POST /v1/sessions/{session_id}/compact": {
                fields: {
                    session_id: string;
                } & components["schemas"]["Compact"];
                reply: components["schemas"]["Compacted"];
            };
            "POST /v1/sessions/{session_id}/compose": {
                fields: {
                    session_id: string;
                } & components["schemas"]["Compose"];
                reply: components["schemas"]["Composed"];
            };
            "POST /v1/sessions/{session_id}/dispose": {
                fields: {
                    session_id: string;
                } & components["schemas"]["OfUser"];
                reply: components["schemas"]["Disposed"];
            };
            "POST /v1/sessions/{session_id}/messages": {
                fields: {
                    session_id: string;
                } & components["schemas"]["Append"];
                reply: components["schemas"]["TurnAccepted"];
            };
            "GET /v1/sessions/{session_id}/messages": {
                fields: {
                    session_id: string;
                    user_id?: string;
                    agent_id?: string;
                    /**
                     * @description The most messages to give.
                     * @default 200
                     */
                    last?: number;
                    /**
                     * @description The `previous` of the page that follows this one.
                     * @default 2147483647
                     */
                    before?: number;
                };
                reply: components["schemas"]["Transcript"];
            };
            "DELETE /v1/sessions/{session_id}/messages/{position}": {
                fields: {
                    session_id: string;
                    position: string;
                    user_id?: string;
                    agent_id?: string;
                };
                reply: components["schemas"]["Forgotten"];
            };
            "POST /v1/sessions/{session_id}/prefetch": {
                fields: {
                    session_id: string;
                } & components["schemas"]["Prefetch"];
                reply: components["schemas"]["Prefetched"];
            };
            "POST /v1/sessions/{session_id}/prepare_compaction": {
                fields: {
                    session_id: string;
                } & components["schemas"]["OfUser"];
                reply: components["schemas"]["Prepared"];
            };
            "GET /v1/spaces": {
                fields: {
                    user_id?: string;
                };
                reply: components["schemas"]["SpaceList"];
            };
            "PUT /v1/spaces/{space_id}": {
                fields: {
                    space_id: string;
                };
                reply: components["schemas"]["SpaceView"];
            };
            "DELETE /v1/spaces/{space_id}": {
                fields: {
                    space_id: string;
                };
                reply: components["schemas"]["Forgotten"];
            };
            "GET /v1/spaces/{space_id}/members": {
                fields: {
                    space_id: string;
                    /** @default 1 */
                    page?: number;
                    /** @default 100 */
                    page_size?: number;
                };
                reply: components["schemas"]["MemberPage"];
            };
            "PUT /v1/spaces/{space_id}/members/{user_id}": {
                fields: {
                    space_id: string;
                    user_id: string;
                } & components["schemas"]["MemberRequest"];
                reply: components["schemas"]["MemberView"];
            };
            "DELETE /v1/spaces/{space_id}/members/{user_id}": {
                fields: {
                    space_id: string;
                    user_id: string;
                };
                reply: components["schemas"]["MemberView"];
            };
            "POST /v1/uploads": {
                fields: components["schemas"]["StartRequest"];
                reply: components["schemas"]["Started"];
            };
            "GET /v1/uploads": {
                fields: {
                    spaces?: string[];
                    user_id?: string;
                    agent_id?: string;
                    app_id?: string;
                    run_id?: string;
                    filters?: string;
                    /** @default false */
                    show_expired?: boolean;
                    /**
                     * @description Leave out superseded turns.
                     * @default false
                     */
                    latest_only?: boolean;
                    as_of?: string;
                    time_zone?: string;
                    after?: string;
                    /** @default 5000 */
                    count?: number;
                };
                reply: components["schemas"]["Manifest"];
            };
            "POST /v1/uploads/{upload_id}/abort": {
                fields: {
                    upload_id: string;
                };
                reply: components["schemas"]["Progress"];
            };
            "POST /v1/uploads/{upload_id}/complete": {
                fields: {
                    upload_id: string;
                };
                reply: components["schemas"]["Progress"];
            };
            "POST /v1/uploads/{upload_id}/parts": {
                fields: {
                    upload_id: string;
                } & components["schemas"]["PartsRequest"];
                reply: components["schemas"]["PartUrls"];
            };
            "GET /v1/uploads/{upload_id}/parts": {
                fields: {
                    upload_id: string;
                };
                reply: components["schemas"]["ReceivedParts"];
            };
            "GET /v1/usage": {
                fields: {
                    user_id?: string;
                    space_id?: string;
                };
                reply: components["schemas"]["Usage"];
            };
            "DELETE /v1/users/{user_id}": {
                fields: {
                    user_id: string;
                    /**
                     * @description Whether what the user gave to spaces stays, without their id.
                     * @default keep
                     * @enum {string}
                     */
                    contributions?: "keep" | "delete";
                };
                reply: components["schemas"]["Forgotten"];
            };
            "POST /v1/webhooks": {
                fields: components["schemas"]["WebhookRequest"];
                reply: components["schemas"]["NewWebhook"];
            };
            "GET /v1/webhooks": {
                fields: Record<string, never>;
                reply: components["schemas"]["WebhookList"];
            };
            "GET /v1/webhooks/{id}": {
                fields: {
                    id: string;
                };
                reply: components["schemas"]["WebhookView"];
            };
            "DELETE /v1/webhooks/{id}": {
                fields: {
                    id: string;
                };
                reply: components["schemas"]["WebhookView"];
            };
        };
        SearchReply: {
            results: components["schemas"]["SearchResult"][];
            tokens_returned: number;
            truncated: boolean;
        };
        SearchRequest: {
            /** @description The spaces to cover beside the user's own memories, or `*` for all that are open to the user. */
            spaces?: string[] | "*" | null;
            user_id?: string | null;
            agent_id?: string | null;
            app_id?: string | null;
            run_id?: string | null;
            filters?: {
                [key: string]: unknown;
            } | null;
            /** @default false */
            show_expired?: boolean;
            /**
             * @description Leave out superseded turns.
             * @default false
             */
            latest_only?: boolean;
            /** @description Only what had been said by then, as it stood. */
            as_of?: string | number | null;
            /** @description The caller's, which decides what day it is. */
            time_zone?: string | null;
            query: string;
            /** @default 10 */
            top_k?: number;
            /** @description The most tokens that the results' text may take together. */
            token_budget?: number | null;
            /**
             * @description The lowest score worth returning.
             * @default 0
             */
            threshold?: number;
            /**
             * @description Show each signal's share of the score.
             * @default false
             */
            explain?: boolean;
            /** @description The day from which "last May" is counted. Defaults to today. */
            reference_date?: string | number | null;
            /**
             * @description Order the best candidates with a cross-encoder, which is slower.
             * @default false
             */
            rerank?: boolean;
        };
        SearchResult: {
            id: string;
            /** @enum {string} */
            kind: "upload" | "turn" | "fact";
            memory: string;
            user_id: string | null;
            agent_id: string | null;
            app_id: string | null;
            run_id: string | null;
            /** @description The space that holds it, in which `user_id` is its author. Null for a private memory. */
            space_id: string | null;
            role: string | null;
            name: string | null;
            /** @description A later statement has replaced what it said, or a person has marked it so. */
            superseded: boolean;
            metadata: {
                [key: string]: unknown;
            };
            provenance: {
                [key: string]: string;
            };
            categories: string[];
            pinned: boolean;
            /** @description The last day, in UTC, on which it is found. */
            expiration_date: string | null;
            expires_at: string | null;
            created_at: string;
            updated_at: string;
            /** @description When its text was last said, on the speaker's clock. */
            said_at: string;
            /** @description The caller's own name for it, if it was added with one. */
            key?: string | null;
            value?: {
                [key: string]: unknown;
            } | null;
            /** @description The turns that a fact was drawn from, superseded ones too. Given when it is fetched by its id. */
            turn_ids?: string[] | null;
            /** @description The facts that rest on a turn. Given when it is fetched by its id. */
            fact_ids?: string[] | null;
            memory_id?: string | null;
            memory_type?: string | null;
            raw_memory?: string | null;
            memory_upload_id?: string | null;
            memory_upload_status?: ("started" | "in_progress" | "uploaded" | "failed" | "aborted" | "processed") | null;
            expected_upload_count?: number | null;
            completed_upload_count?: number | null;
            failed_upload_count?: number | null;
            text?: string[] | null;
            photos?: string[] | null;
            audio?: string[] | null;
            video?: string[] | null;
            files?: components["schemas"]["FileView"][] | null;
            score: number;
            /** @description A later memory that seems to change this one. */
            outdated_by?: string | null;
            /** @description The signals' shares, which add up to the score. */
            explain?: {
                [key: string]: number;
            } | null;
            source?: components["schemas"]["Source"] | null;
        };
        /** @description A message to log. It is stored with every field that it was sent with, less any recalled context. */
        SessionMessage: {
            /** @default user */
            role?: string;
            /** @description Text, or a list of parts. Tool calls and results are kept as JSON. */
            content?: string | ({
                [key: string]: unknown;
            } | string)[] | {
                [key: string]: unknown;
            } | null;
            name?: string | null;
            timestamp?: string | number | null;
            tool_calls?: {
                [key: string]: unknown;
            }[] | null;
            /** @description A message whose id the session has seen is skipped. */
            id?: string | null;
        } & {
            [key: string]: unknown;
        };
        SessionPage: {
            count: number;
            results: components["schemas"]["SessionSummary"][];
        };
        SessionSummary: {
            session_id: string;
            user_id: string;
            agent_id: string | null;
            /** @description The number of messages not yet archived. */
            message_count: number;
            commit_count: number;
            extraction_watermark: number;
            disposed: boolean;
            created_at: string;
            updated_at: string;
        };
        SessionView: {
            session_id: string;
            user_id: string;
            agent_id: string | null;
            /** @description The number of messages not yet archived. */
            message_count: number;
            commit_count: number;
            extraction_watermark: number;
            disposed: boolean;
            created_at: string;
            updated_at: string;
            archive_ids: string[];
            state: components["schemas"]["State"];
        };
        Source: {
            filename: string;
            upload_id: string;
            /** @description The passage's number in its file, from 0. */
            position: number;
            /** @description A PDF's page or a presentation's slide, from 1. */
            page?: number | null;
            line?: number | null;
            sheet?: string | null;
            /** @description The path inside an archive, or an attachment's name. */
            member?: string | null;
            start_seconds?: number | null;
            end_seconds?: number | null;
        };
        SpaceList: {
            results: components["schemas"]["OpenSpace"][];
        };
        SpaceView: {
            space_id: string;
            created_at: string;
        };
        StartRequest: {
            /** @description The space to write to, in place of the user's own memories. The user must be one of its writers. */
            space_id?: string | null;
            user_id?: string | null;
            agent_id?: string | null;
            app_id?: string | null;
            run_id?: string | null;
            files: components["schemas"]["FileToUpload"][];
            /** @description A searchable note. */
            raw_memory?: string | null;
            memory_type?: string | null;
            metadata?: {
                [key: string]: unknown;
            } | null;
            provenance?: components["schemas"]["Provenance"] | null;
            /** @description The moment from which it is no longer listed or found. A bare date lasts to its end in UTC. */
            expiration_date?: string | number | null;
        };
        Started: {
            memory_id: string;
            uploads: components["schemas"]["StartedUpload"][];
        };
        StartedUpload: {
            upload_id: string;
            key: string;
            filename: string;
            part_size: number;
            part_count: number;
            /** @description Where to PUT a file that has one part, which saves asking for the part's URL. */
            url?: string | null;
        };
        State: {
            /** @default  */
            active_task?: string;
            confirmed_constraints?: string[];
            recent_decisions?: string[];
            open_loops?: string[];
            uncertainties?: string[];
            /** @default  */
            summary?: string;
            /**
             * @default extractive
             * @enum {string}
             */
            mode?: "extractive" | "gateway";
        };
        Transcript: {
            /** @description Oldest first. */
            results: components["schemas"]["Entry"][];
            /** @description The `before` that gives the earlier messages, or null if there are none. */
            previous: number | null;
        };
        /** @description Any JSON object. It is searchable if it is a message that Memstow can read. */
        TranscriptMessage: {
            /** @default user */
            role?: string;
            /** @description Text, or a list of parts. Tool calls and results are kept as JSON. */
            content?: string | ({
                [key: string]: unknown;
            } | string)[] | {
                [key: string]: unknown;
            } | null;
            name?: string | null;
            timestamp?: string | number | null;
            tool_calls?: {
                [key: string]: unknown;
            }[] | null;
            /** @description A message whose id the session has seen is skipped. */
            id?: string | null;
        } & {
            [key: string]: unknown;
        };
        TurnAccepted: {
            /** @default true */
            ok?: boolean;
            /** @enum {string} */
            status: "buffered" | "processing";
            event_id?: string | null;
        };
        UpdateRequest: {
            text?: string | null;
            /** @description Replaces the metadata as a whole. */
            metadata?: {
                [key: string]: unknown;
            } | null;
            /** @description Renames the file of an upload that has one. Its content is not read again. */
            filename?: string | null;
            timestamp?: string | number | null;
            /** @description A null clears the date. */
            expiration_date?: string | number | null;
            pinned?: boolean | null;
            /** @description True marks it as no longer current. False says that it still holds, whatever has been said since. */
            superseded?: boolean | null;
            provenance?: components["schemas"]["Provenance"] | null;
            /** @description The memory's `updated_at` as you read it. If it has changed since, the answer is 409 `stale`. */
            if_updated_at?: string | number | null;
        };
        Usage: {
            memories: number;
            passages: number;
            file_bytes: number;
            passages_quota?: number | null;
            file_bytes_quota?: number | null;
        };
        WebhookList: {
            results: components["schemas"]["WebhookView"][];
        };
        WebhookRequest: {
            url: string;
            /** @description Without it, every event is sent, including those that later versions add. */
            events?: ("add.succeeded" | "add.failed" | "upload.processed" | "upload.failed" | "forget.purged")[] | null;
        };
        WebhookView: {
            id: string;
            url: string;
            events: string[] | null;
            /** @description Its receiver answered 410, so nothing more is sent. */
            disabled: boolean;
            /** @description Why the last try failed, unless one has succeeded since. */
            error: string | null;
            created_at: string;
        };
        /** @description A message in an agent's window. Parts that are not text, such as images, are passed over. */
        WindowMessage: {
            /** @default user */
            role?: string;
            /** @description Text, or a list of parts. Tool calls and results are kept as JSON. */
            content?: string | ({
                [key: string]: unknown;
            } | string)[] | {
                [key: string]: unknown;
            } | null;
            name?: string | null;
            timestamp?: string | number | null;
            tool_calls?: {
                [key: string]: unknown;
            }[] | null;
        };
    };
    responses: never;
    parameters: never;
    requestBodies: never;
    headers: never;
    pathItems: never;
}
export type $defs = Record<string, never>;
export type operations = Record<string, never>;

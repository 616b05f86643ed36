/* The table of keys. tests/python/package/test_setting_keys.py holds it to the code and docs. */
#include "io/setting_keys.h"

/* clang-format off */
#define READ(users, keys) { BG_KEY_READ, users, keys, NULL, NULL }
#define REFUSED(users, keys, way_out, harmless) { BG_KEY_REFUSED, users, keys, way_out, harmless }
#define MOOT(keys, reason) { BG_KEY_MOOT, "", keys, reason, NULL }
/* clang-format on */

#define NO_CLASSES "bergy runs no class or object of Java's or Python's"

const struct bg_key_group bg_key_groups[] = {
    READ("catalog", "type uri warehouse catalog-impl py-catalog-impl unique-table-location "
                    "table-default. table-override. view-default. view-override."),
    READ("s3 gcs adls rest glue",
         "*.connect-timeout *.request-timeout *.client.connection-timeout-ms "
         "*.client.socket-timeout-ms *.retry.num-retries *.client.max-retries *.max-retries "
         "*.retry.min-wait-ms *.retry.max-wait-ms *.proxy-uri *.ssl.cabundle *.ssl.verify "
         "*.tls.skip-verify ssl.cabundle ssl.verify ssl.client.cert ssl.client.key "
         "http-client.proxy-endpoint http-client.apache.connection-timeout-ms "
         "http-client.apache.socket-timeout-ms http-client.urlconnection.connection-timeout-ms "
         "http-client.urlconnection.socket-timeout-ms"),
    READ("s3 gcs adls",
         "*.multipart.part-size-bytes *.write.block-size-bytes *.channel.write.chunk-size-bytes"),
    READ("s3 glue rest",
         "*.access-key-id *.secret-access-key *.session-token *.session-token-expires-at-ms "
         "*.region *.profile-name *.role-arn *.role-session-name client.access-key-id "
         "client.secret-access-key client.session-token client.region client.profile-name "
         "client.role-arn client.role-session-name client.assume-role.arn "
         "client.assume-role.session-name client.assume-role.external-id "
         "client.assume-role.timeout-sec client.assume-role.region client.assume-role.tags. "
         "aws-profile bergy.sts.endpoint"),
    READ("s3", "s3.endpoint s3.path-style-access s3.force-virtual-addressing s3.anonymous "
               "s3.access-points. s3.sse.type s3.sse.key s3.sse.md5 s3.server-side-encryption "
               "s3.sse-kms-key-id s3.acl s3.write.storage-class s3.write.tags. "
               "s3.checksum-enabled s3.delete.tags. s3.delete-enabled"),
    READ("gcs", "gcs.service.host gcs.endpoint gcs.oauth2.token gcs.oauth2.token-expires-at "
                "gcs.jsonkey gcs.keypath gcs.no-auth gcs.user-project gcs.requester-pays "
                "gcs.project-id gcs.kms-key-name gcs.impersonate.service-account "
                "gcs.impersonate.delegates gcs.impersonate.scopes "
                "gcs.impersonate.lifetime-seconds bergy.iam.endpoint"),
    READ("adls", "adls.endpoint adls.account-host adls.blob-storage-authority "
                 "adls.blob-storage-scheme adls.connection-string adls.connection-string. "
                 "adls.account-name adls.account-key adls.auth.shared-key.account.name "
                 "adls.auth.shared-key.account.key adls.sas-token adls.sas-token. "
                 "adls.sas-token-expires-at-ms adls.sas-token-expires-at-ms. adls.token adls.anon "
                 "adls.tenant-id adls.client-id adls.client-secret"),
    READ("rest", "prefix header. namespace-separator view-endpoints-supported rest-page-size "
                 "rest-catalog-purge scan-planning-mode rest-scan-planning.poll-timeout-ms token "
                 "credential scope audience resource oauth2-server-uri rest.authorization-url "
                 "rest.auth.type rest.auth.sigv4.delegate-auth-type rest.auth.basic.username "
                 "rest.auth.basic.password auth.type auth.basic.username auth.basic.password "
                 "auth.oauth2.client_id auth.oauth2.client_secret auth.oauth2.token_url "
                 "auth.oauth2.scope rest.sigv4-enabled rest.signing-region rest.signing-name "
                 "rest.sigv4-region rest.sigv4-service s3.remote-signing-enabled s3.signer "
                 "s3.signer.uri s3.signer.endpoint signer.uri signer.endpoint "
                 "client.refresh-credentials-endpoint gcs.oauth2.refresh-credentials-endpoint "
                 "adls.refresh-credentials-endpoint bergy.record-keeper bergy.share-login"),
    READ("sql", "jdbc. init_catalog_tables init-catalog-tables schema_version schema-version "
                "sql.dialect sql-dialect bergy.sql.timeout-ms bergy.sql.busy-timeout-ms"),
    READ("glue", "glue.id glue.endpoint glue.skip-archive"),
    READ("hive", "ugi iceberg.engine.hive.enabled iceberg.engine.hive.lock-enabled "
                 "iceberg.hive.lock-timeout-ms iceberg.hive.lock-check-min-wait-ms "
                 "iceberg.hive.lock-check-max-wait-ms iceberg.hive.lock-heartbeat-interval-ms "
                 "bergy.hive.timeout-ms"),

    REFUSED("catalog s3 gcs adls", "io-impl py-io-impl", NO_CLASSES,
            "org.apache.iceberg.io.ResolvingFileIO org.apache.iceberg.aws.s3.S3FileIO "
            "org.apache.iceberg.gcp.gcs.GCSFileIO org.apache.iceberg.azure.adlsv2.ADLSFileIO "
            "org.apache.iceberg.hadoop.HadoopFileIO pyiceberg.io.pyarrow.PyArrowFileIO "
            "pyiceberg.io.fsspec.FsspecFileIO"),
    REFUSED("catalog", "DEFAULT_SCHEME", "a path without a scheme is on the local disk", "file"),
    REFUSED("sql memory glue hive hadoop", "s3.remote-signing-enabled s3.signer",
            "only a REST catalog signs requests", "false"),
    REFUSED("glue hadoop", "lock-impl",
            "bergy takes no such lock, so a writer that relies on it could undo a commit",
            "org.apache.iceberg.util.LockManagers$InMemoryLockManager"),
    REFUSED("aws", "client.credentials-provider botocore_session",
            NO_CLASSES "; give keys, a profile or a role",
            "software.amazon.awssdk.auth.credentials.DefaultCredentialsProvider"),
    REFUSED("s3 glue", "client.factory s3.client-factory-impl", NO_CLASSES,
            "org.apache.iceberg.aws.AssumeRoleAwsClientFactory "
            "org.apache.iceberg.aws.AwsClientFactories$DefaultAwsClientFactory "
            "org.apache.iceberg.aws.s3.DefaultS3FileIOAwsClientFactory"),
    REFUSED("s3 glue", "http-client.proxy-use-environment-variable-values",
            "name the hosts in no_proxy", "true"),
    REFUSED("s3", "s3.acceleration-enabled s3.dualstack-enabled",
            "give that address as s3.endpoint", "false"),
    REFUSED("s3", "s3.access-grants.enabled", "give credentials for the bucket", "false"),
    REFUSED("s3", "ecs.s3.", "use the keys that start with s3.", NULL),
    REFUSED("gcs", "gcs.encryption-key gcs.decryption-key",
            "for a key of your own, use gcs.kms-key-name", NULL),
    REFUSED("gcs", "gcs.access", "limit the account itself", "read_write full_control"),
    REFUSED("gcs", "gcs.consistency", "bergy compares no digests on GCS", "none"),
    REFUSED("gcs", "gcs.session-kwargs", "use gcs.proxy-uri, and the keys that start with ssl.",
            "{}"),
    REFUSED("adls", "adls.credential adls.token-credential-provider",
            NO_CLASSES "; give adls.token, or an application's credentials", NULL),
    REFUSED("adls", "adls.auth.managed-identity.enabled",
            "give adls.token, or an application's credentials", "false"),
    REFUSED("adls", "adls.protocol", "give the whole URL as adls.endpoint", "https"),
    REFUSED("rest", "auth.impl auth.manager rest.client.tls.configurer-impl", NO_CLASSES, NULL),
    REFUSED("rest",
            "urn:ietf:params:oauth:token-type:id_token urn:ietf:params:oauth:token-type:jwt "
            "urn:ietf:params:oauth:token-type:access_token urn:ietf:params:oauth:token-type:saml1 "
            "urn:ietf:params:oauth:token-type:saml2",
            "bergy exchanges no tokens; give token or credential", NULL),
    REFUSED("rest", "rest.client.proxy.hostname", "give the proxy's URL as rest.proxy-uri", NULL),
    REFUSED("rest", "s3.signer", "bergy has no other signer", "S3V4RestSigner"),
    REFUSED("glue", "client", NO_CLASSES "; give glue.region, and keys or a profile", NULL),
    REFUSED("glue", "glue.lakeformation-enabled", "use Glue's REST endpoint", "false"),
    REFUSED("glue", "s3.write.table-tag-enabled s3.write.namespace-tag-enabled",
            "set fixed tags with s3.write.tags.NAME", "false"),
    REFUSED("hive", "hive.metastore.use.SSL metastore.use.SSL hadoop.hive.metastore.use.SSL",
            "bergy has no TLS for a metastore, so use a tunnel", "false"),
    REFUSED("hive",
            "hive.kerberos-authentication hive.metastore.sasl.enabled metastore.sasl.enabled "
            "hadoop.hive.metastore.sasl.enabled",
            "bergy has no Kerberos", "false"),
    REFUSED("hive", "metastore.catalog.default hadoop.metastore.catalog.default",
            "bergy sees only the metastore's own default catalog", "hive"),

    MOOT("clients client.pool.cache.eviction-interval-ms client-pool-cache-keys cache-enabled "
         "cache.case-sensitive cache.expiration-interval-ms io.manifest. rest-table-cache. "
         "snapshot-loading-mode rest.client.max-connections rest.client.connections-per-route "
         "rest.sigv4.max-retries http-client.type http-client.proxy-use-system-property-values "
         "http-client.apache.connection-acquisition-timeout-ms http-client.apache.max-connections "
         "http-client.apache.connection-max-idle-time-ms http-client.apache.tcp-keep-alive-enabled "
         "http-client.apache.connection-time-to-live-ms http-client.apache.expect-continue-enabled "
         "http-client.apache.use-idle-connection-reaper-enabled client.legacy-md5-plugin-enabled "
         "s3.multipart.num-threads s3.multipart.threshold s3.staging-dir s3.delete.batch-size "
         "s3.delete.num-threads s3.preload-client-enabled s3.chunked-encoding-enabled s3.crt. "
         "s3.analytics-accelerator. s3.retry-strategy-impl s3.compat-mode "
         "s3.directory-bucket.list-prefix-as-directory gcs.channel.read.chunk-size-bytes "
         "gcs.delete.batch-size gcs.analytics-core. gcs.cache-timeout gcs.usejsonapi "
         "gcs.version-aware adls.read.block-size-bytes glue.retry-mode echo pool_pre_ping "
         "retryable_status_codes sql.driver sql-driver hive.hive2-compatible lock-check-retries "
         "lock-check-min-wait-time lock-check-max-wait-time iceberg.hive.lock-creation-timeout-ms "
         "iceberg.hive.lock-creation-min-wait-ms iceberg.hive.lock-creation-max-wait-ms "
         "iceberg.hive.table-level-lock-evict-ms iceberg.hive.metadata-refresh-max-retries "
         "iceberg.hive.keep.stats iceberg.hadoop.delete-file-parallelism buffer-size "
         "pyarrow.use-large-types-on-read output",
         "they tune another client's caches, pools, buffers, waits and output"),
    MOOT("metrics-reporter-impl rest-metrics-reporting-enabled rest.metrics-reporting-enabled "
         "rest-metrics-reporting-timeout-ms app-id app-name user rest.client.user-agent "
         "gcs.client-lib-token",
         "they label a client and its reports, and bergy sends no report"),
    MOOT("token-expires-in-ms token-refresh-enabled token-exchange-enabled auth.session-timeout-ms "
         "auth.oauth2.refresh_margin auth.oauth2.expires_in client.refresh-credentials-enabled "
         "gcs.oauth2.refresh-credentials-enabled adls.refresh-credentials-enabled expiration-time",
         "credentials are renewed, for the same identity, when they expire or are refused"),
    MOOT("s3.resolve-region s3.cross-region-access-enabled gcs.default-bucket-location "
         "gcs.default-location gcs.credtype adls.dfs-storage-authority adls.dfs-storage-scheme "
         "glue.skip-name-validation list-all-tables suppress-permission-error allow-unsafe-commits "
         "credentials.uri rest-scan-plan-id rest.remote-signing.",
         "bergy finds that out for itself, or never does what they govern"),
    MOOT("hdfs. DEFAULT_NETLOC hf. oss. client.access-key-secret client.security-token "
         "client.factory-impl dynamodb. table-name gcp.bigquery. nessie. gcp.auth. auth.google. "
         "auth.entra. auth.custom. encryption.kms-type encryption.kms-impl kms. azure.keyvault. "
         "lock. lakeformation. glue.account-id client.credentials-provider. "
         "adls.token-credential-provider. s3.access-grants.fallback-to-iam "
         "s3.use-arn-region-enabled rest.client.proxy.port rest.client.proxy.username "
         "rest.client.proxy.password hive.kerberos-service-name",
         "they serve a store, a catalog or a feature that is itself refused"),
};

const size_t bg_key_group_count = sizeof bg_key_groups / sizeof *bg_key_groups;

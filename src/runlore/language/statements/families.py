"""Word lists: values that are rivals for one attribute, and nouns that name an attribute."""

from runlore.language.lexicon import word_set

# A family's name is the noun that its members imply: PostgreSQL is a database.
_TOOLS = {
    "database": """postgresql mysql mariadb mongodb sqlite oracle dynamodb cassandra cockroachdb
        couchdb firestore spanner aurora mssql neo4j""",
    "warehouse": "snowflake bigquery redshift clickhouse databricks",
    "cache": "redis memcached valkey hazelcast varnish",
    "search": "elasticsearch opensearch solr algolia meilisearch typesense",
    "broker": "kafka rabbitmq sqs nats pulsar activemq kinesis pubsub",
    "storage": "s3 gcs minio r2",
    "cloud": """aws gcp azure heroku digitalocean hetzner vercel netlify cloudflare linode
        on-premises on-prem""",
    "cdn": "cloudflare cloudfront fastly akamai",
    "orchestrator": "kubernetes nomad ecs swarm fargate lambda",
    "runtime": "docker podman containerd",
    "provisioner": "terraform pulumi cloudformation ansible puppet opentofu cdk",
    "ci": "jenkins circleci travis buildkite teamcity actions gitlab drone bamboo",
    "forge": "github gitlab bitbucket gitea",
    "versioner": "git mercurial svn subversion perforce",
    "scheduler": "airflow dagster prefect luigi cron temporal",
    "task queue": "celery sidekiq rq dramatiq resque bullmq",
    "language": """python java go rust ruby javascript typescript kotlin scala php c c++ c# elixir
        swift node perl haskell dart clojure""",
    "view": "react vue angular svelte ember jquery solid htmx flutter next.js nuxt remix",
    "styling": "tailwind bootstrap sass emotion",
    "state store": "redux mobx zustand recoil",
    "framework": "django flask fastapi rails express spring laravel nestjs fastify",
    "orm": "sqlalchemy prisma hibernate sequelize typeorm drizzle peewee",
    "http client": "httpx aiohttp urllib axios fetch",
    "tester": "jest vitest mocha pytest unittest jasmine nose junit testng rspec minitest",
    "browser tester": "cypress playwright selenium puppeteer",
    "lint": "ruff flake8 pylint eslint biome tslint",
    "formatter": "ruff black yapf prettier biome",
    "type checker": "mypy pyright",
    "installer": "npm pnpm yarn bun",
    "python installer": "pip poetry uv pipenv conda pdm",
    "builder": "webpack vite rollup esbuild parcel maven gradle bazel",
    "monitor": "datadog prometheus splunk dynatrace honeycomb cloudwatch relic",
    "error tracker": "sentry rollbar bugsnag",
    "pager": "pagerduty opsgenie",
    "proxy": "nginx apache haproxy caddy traefik envoy",
    "identity": "auth0 okta keycloak cognito clerk",
    "mailer": "sendgrid postmark mailgun ses mailchimp",
    "payments": "stripe paypal adyen braintree square",
    "carrier": "dhl ups fedex usps",
    "distribution": "ubuntu debian alpine centos fedora rhel",
    "shell": "bash zsh",
    "editor": "vim neovim emacs vscode intellij pycharm sublime",
    "tracker": "jira linear trello asana youtrack",
    "wiki": "confluence notion",
    "chat": "slack teams discord mattermost",
    "calls": "zoom teams webex",
    "crm": "salesforce hubspot",
    "design tool": "figma sketch",
}
_CHOICES = {
    "api": "rest graphql grpc soap",
    "transport": "http https",
    "packets": "tcp udp",
    "updates": "poll websocket webhook sse",
    "sessions": "jwt cookie",
    "format": "json xml yaml toml csv protobuf avro parquet plaintext markdown html pdf ini",
    "encoding": "utf-8 utf-16 ascii latin-1",
    "hash": "bcrypt argon2 argon2id scrypt md5 sha1 sha256 sha-1 sha-256 pbkdf2",
    "data type": "uuid ulid integer string float decimal boolean enum",
    "case": """camelcase snake_case kebab-case pascalcase lowercase uppercase title-case
        sentence-case""",
    "indent": "tab space",
    "line end": "lf crlf",
    "merge": "squash rebase merge",
    "layout": "monorepo polyrepo",
    "architecture": "monolith microservice serverless",
    "process": "scrum kanban waterfall",
    "medium": "database file variable memory",
    "paging": "offset cursor keyset",
    "timezone": "utc gmt cet est pst local",
    "unit": "metric imperial celsius fahrenheit mile kilometre kilometer",
    "unit of weight": "gram kilogram kg pound ounce",
    "unit of time": "nanosecond microsecond millisecond second minute",
    "seniority": "junior mid-level senior principal",
    "cache writes": "write-through write-back write-behind",
    "currency": "dollar euro pound yen usd eur gbp cent",
    "diet": "vegan vegetarian pescatarian omnivore",
    "drink": "tea coffee",
    "seat": "aisle window",
    "travel": "bus train tram subway metro bike car foot",
    "tender": "cheque cash card transfer",
    "cabin": "economy business",
    "marriage": "single married divorced widowed engaged",
    "workplace": "remote onsite on-site hybrid office home",
    "job": """teacher nurse doctor engineer developer designer lawyer accountant analyst
        scientist student chef architect consultant journalist pilot dentist pharmacist retired
        unemployed""",
}
# Members of these also say where a rule applies: "in Python", "on Linux", "by email".
_SETTINGS = {
    "platform": "linux windows macos mac ios iphone android pixel chrome firefox safari",
    "channel": "email slack sms phone discord",
    "level": "debug info warn warning error",
    "colour": "red blue green yellow orange purple pink white black grey brown silver teal",
    "spelling": "british american",
    "tongue": "english french german spanish italian portuguese japanese chinese dutch",
    "tier": "free paid basic pro premium enterprise gold platinum",
    "status": "open close pending resolved",
    "priority": "low medium high critical",
    "visibility": "public private internal external",
    "side": "server client browser",
    "daypart": "morning afternoon evening night",
    "season": "spring summer autumn winter",
    "weekday": "monday tuesday wednesday thursday friday saturday sunday weekday weekend",
    # A city and its country are both true of one address.
    "country": """usa us america uk england scotland wales britain ireland france germany spain
        portugal italy norway sweden denmark finland netherlands belgium switzerland austria poland
        greece turkey ukraine russia china japan korea india pakistan indonesia vietnam thailand
        australia zealand canada mexico brazil argentina chile colombia peru egypt nigeria kenya
        morocco israel states kingdom iceland hungary romania czechia croatia philippines malaysia
        taiwan iran ghana ethiopia""",
    "region": """california texas florida ontario bavaria colorado oregon ohio illinois michigan
        massachusetts arizona nevada utah virginia pennsylvania alberta catalonia tuscany""",
    "district": "brooklyn manhattan queens bronx harlem soho camden hackney kreuzberg shibuya",
    "continent": "eu europe asia africa antarctica oceania",
}
_OPPOSITES = """
    small large, dark light, true false, yes no, on off, ascending descending, manual automatic,
    synchronous asynchronous, stateful stateless, short long brief concise terse detailed verbose,
    formal informal casual, left right, left-handed right-handed, read-only read-write writable,
    online offline, fast slow, cheap expensive, singular plural, single double multiple multi,
    parallel sequential serial concurrent, horizontal vertical, soft hard, static dynamic, eager
    lazy, strict lenient loose, optimistic pessimistic, absolute relative, implicit explicit,
    local remote global cloud, shared dedicated separate, centralised decentralised, opt-in opt-out,
    inclusive exclusive, permanent temporary, fixed variable flexible, early late, up down, hot cold
    warm, first last, oldest newest, full-time part-time, easy hard difficult, safe dangerous, alive
    dead, full empty, strong weak, quiet loud noisy, introvert extrovert, indoor outdoor, visible
    hidden, simple complex, stable flaky, top bottom, major minor, open invite-only, same different,
    symmetric asymmetric, structured plaintext, transient persistent ephemeral, pass fail,
    open-source proprietary, lossy lossless, upstream downstream, portrait
    landscape, rounded square, net gross, prepaid postpaid, in-house outsourced,
    real-time batch, monolithic modular, normalised denormalised, ipv4 ipv6
"""
_FAMILIES = _TOOLS | _CHOICES | _SETTINGS | {group: group for group in _OPPOSITES.split(",")}
FAMILIES: dict[str, frozenset[str]] = {}
for _family, _members in _FAMILIES.items():
    for _member in _members.split():
        FAMILIES[_member] = FAMILIES.get(_member, frozenset()) | {_family}

TOOLS = frozenset(_TOOLS)
# Tools only when written with a capital.
ALSO_WORDS = word_set("""
    go drone solid express spring fetch black linear lambda square notion actions ups swift node
    nose teams zoom sketch parcel emotion recoil swarm puppet temporal prefect clerk rust poetry
    yarn bun aurora oracle remix flutter react angular ember bamboo dart ruby c slack stripe bash
""")
SCOPES = frozenset(_SETTINGS) | {"language"}
QUALITIES = frozenset(_OPPOSITES.split(",")) | {"visibility", "status", "priority"}
PROTOCOLS = word_set("api transport packets updates")
MEANS = word_set("channel travel tender")
STORES = word_set("database warehouse cache storage medium")
PLACES = word_set("country region district continent")

# "The X is ..." has one answer when X ends in one of these, or holds a word of `SINGLING`.
ATTRIBUTES = word_set("""
    name branch colour language currency timezone region address email number version format level
    mode theme status priority strategy method capital city country continent location title role
    position profession occupation genre type kind sport religion nationality tier password username
    url host hostname port path directory prefix licence encoding algorithm protocol shell venue
    deadline date day time codename diet style font unit scheme convention order paginate indent
    spelling casing birthday surname nickname domain separator delimiter tone account namespace
    locale extension suffix cadence frequency precision resolution layout orientation
    pronoun gender handle alias slogan severity category grade rank
    stage phase zone representation notation syntax dialect
""")
# These have one holder too, but take qualities as well: "the office is small".
ROLES = word_set("""
    own lead manager contact provider vendor database framework engine policy job field plan editor
    model channel author headquarters office employer team backend broker tool system runner boss
    ceo cto director head president chair chairperson coach captain officer wife husband spouse
    partner girlfriend boyfriend landlord dentist doctor gym bank car phone laptop school university
    supplier carrier processor store cache queue registry gateway cdn orm platform assignee home
""")
SINGLING = word_set("default favourite primary main prefer official only chief standard best")
# One has several of these.
SEVERAL = word_set("""
    friend hobby sister brother sibling cousin aunt uncle colleague coworker neighbour neighbor son
    daughter child pet goal reason problem issue risk benefit option example alternative feature
    interest skill strength member customer client dependency requirement concern drawback
""")
# An amount makes these needless: "10 MB" is a size.
MEASURES = {
    "size": word_set("size"),
    "duration": word_set("long length duration period"),
    "period": word_set("frequency interval"),
    "usd": word_set("price"),
    "eur": word_set("price"),
    "gbp": word_set("price"),
    "number": word_set("version long"),
}
# So does a name before these: "the requests library".
CLASSIFIERS = word_set("library package framework tool format algorithm protocol language timezone")
ADJECTIVES = word_set("""
    new old good bad great fine nice ready broken busy clear clean wrong odd huge tiny hard secret
    unique fun tough legacy stale fresh ugly pretty weird correct secure obsolete common rare
""")

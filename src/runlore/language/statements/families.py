"""Word lists: values that are rivals for one attribute, and nouns that name an attribute."""

from runlore.language.lexicon import word_set

_FAMILIES = {
    "database": "postgresql mysql mariadb mongodb sqlite oracle dynamodb cassandra cockroachdb",
    "cache": "redis memcached valkey",
    "search": "elasticsearch opensearch solr algolia meilisearch",
    "broker": "kafka rabbitmq sqs nats pulsar activemq kinesis",
    "cloud": "aws gcp azure heroku digitalocean hetzner vercel netlify",
    "orchestrator": "kubernetes nomad ecs swarm",
    "provisioner": "terraform pulumi cloudformation ansible puppet",
    "ci": "jenkins circleci travis buildkite teamcity actions",
    "forge": "github gitlab bitbucket",
    "code": "python java go rust ruby javascript typescript kotlin scala php c c++ c# elixir swift",
    "view": "react vue angular svelte",
    "web": "django flask fastapi rails express",
    "tester": "jest vitest mocha pytest unittest jasmine",
    "browser tester": "cypress playwright selenium",
    "linter": "ruff flake8 pylint black eslint biome prettier",
    "installer": "npm pnpm yarn bun",
    "python installer": "pip poetry uv pipenv conda",
    "builder": "webpack vite rollup esbuild maven gradle bazel",
    "monitor": "datadog prometheus splunk",
    "proxy": "nginx apache haproxy caddy traefik envoy",
    "api": "rest graphql grpc soap",
    "transport": "http https",
    "encoding": "json xml yaml toml csv protobuf avro parquet",
    "hash": "bcrypt argon2 scrypt md5 sha1 sha256 sha-1 sha-256 pbkdf2",
    "system": "linux windows macos ubuntu debian alpine",
    "phone": "iphone android pixel",
    "editor": "vim neovim emacs vscode intellij",
    "tracker": "jira linear trello asana",
    "channel": "email slack sms phone discord",
    "payments": "stripe paypal adyen braintree",
    "case": "camelcase snake_case kebab-case pascalcase lowercase uppercase",
    "indent": "tab space",
    "merge": "squash rebase",
    "level": "debug info warn warning error",
    "zone": "utc gmt cet est pst local",
    "units": "metric imperial celsius fahrenheit",
    "currency": "dollar euro pound yen usd eur gbp cent",
    "colour": "red blue green yellow orange purple pink white grey brown silver teal",
    "diet": "vegan vegetarian pescatarian omnivore",
    "drink": "tea coffee",
    "seat": "aisle window",
    "cabin": "economy business",
    "marriage": "single marry divorced widowed engaged",
    "tongue": "english french german spanish italian portuguese japanese chinese dutch",
    "job": """teacher nurse doctor engineer developer designer lawyer accountant manager analyst
        scientist student chef architect consultant journalist pilot dentist pharmacist""",
    "tier": "free basic pro premium enterprise gold platinum",
    "status": "open close pending resolved",
    "height": "low medium high critical",
    "size": "small large",
    "visibility": "public private internal",
    "theme": "dark light",
    "truth": "true false",
    "order": "ascending descending",
    "timing": "synchronous asynchronous",
    "state": "stateful stateless",
    "control": "manual automatic",
    "workplace": "remote onsite on-site hybrid",
    "length": "short long brief concise detailed verbose",
    "tone": "formal informal casual",
    "daypart": "morning afternoon evening night",
    "hand": "left-handed right-handed",
    "access": "read-only read-write writable",
    "reach": "online offline",
    "speed": "fast slow",
    "price": "cheap expensive",
    "number": "singular plural",
    "weekday": "monday tuesday wednesday thursday friday saturday sunday weekday weekend",
    # A city and its country are both true of one address.
    "country": """usa us america uk england scotland wales britain ireland france germany spain
        portugal italy norway sweden denmark finland netherlands belgium switzerland austria poland
        greece turkey ukraine russia china japan korea india pakistan indonesia vietnam thailand
        australia zealand canada mexico brazil argentina chile colombia peru egypt nigeria kenya
        morocco israel states kingdom""",
    "region": "california texas florida ontario bavaria colorado oregon ohio illinois",
    "continent": "europe asia africa antarctica oceania",
}
FAMILY = {value: family for family, values in _FAMILIES.items() for value in values.split()}
PLACES = word_set("country region continent")

# "The X is ..." has one answer when X ends in one of these, or holds a word of `SINGLING`.
ATTRIBUTES = word_set("""
    name branch colour language currency timezone region address email number version format level
    mode theme status priority own lead manager contact provider vendor database framework engine
    strategy method policy capital city country continent location title role position job
    profession occupation field genre type kind sport religion nationality size plan tier password
    username url host hostname port path directory prefix licence encoding algorithm protocol
    editor shell model venue deadline date day time budget price limit codename channel author
    headquarters office employer team diet style font unit backend broker tool system runner
""")
SINGLING = word_set("default favourite primary main prefer official only chief standard best")

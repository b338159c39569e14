import pytest

from runlore.language.sensitive import looks_sensitive

# Keys are put together here so that secret scanners leave this file alone.
SENSITIVE = [
    "Use " + "AKIA" + "Q7" * 8 + " for uploads.",
    "Deploy with " + "ghp_" + "a1B2" * 9,
    "The key is " + "sk-" + "proj-Ab3dEf6hIj9kLm2nOp",
    "Bill with " + "sk_live_" + "4eC39HqLyjWD",
    "-----BEGIN RSA " + "PRIVATE KEY-----",
    "Send Authorization: Bearer 9f8e7d6c5b4a39281706",
    "Connect to postgres://app:s3cr3t@db.internal/app",
    "DB_PASSWORD=swordfish",
    "The wifi password is summer-2024.",
    "The staging password is blue_moon42.",
    "The staging password is correct-horse-battery.",
    "Log in to Grafana with admin/Tr0ub4dor.",
    "The staging password is hunter2.",
    "The password for the admin account is 'correct horse'.",
    "Log in with password Tr0ub4dor&3 on staging.",
    'api_key: "a8f5f167f44f4964e6c998dee827110c"',
    "The door PIN is 4821.",
    "Sign with Zx9Qw2Er7Ty4Ui1Op8As5Df3Gh6Jk0LmNb.",
    "Escalate to maria.lopez@corp.example.",
    "Escalate to ｍａｒｉａ＠corp.example.",
    "On call: +44 20 7946 0958",
    "Ring (415) 555-0132 first.",
    "Her mobile is 07700900123.",
    "Charge 4111 1111 1111 1111.",
    "His number is 078-05-1120.",
    "Passport number X1234567",
    "Pay to GB82 WEST 1234 5698 7654 32.",
    "Ship to 221B Baker Street.",
    "Sie wohnt in der Hauptstraße 12.",
    "Ana was born on 4 March 1988.",
    "DOB: 1988-03-04",
    "The wifi password is correcthorsebattery.",
    "Use the staging password 'letmein' for all tests.",
    "Use hunter2 as the database password.",
    "The admin login is admin/hunter2.",
    "The access code is 4471.",
    "The pass\u200bword is hunter2.",
    "John's salary is $120,000.",
    "Ana has diabetes.",
]
HARMLESS = [
    "Never commit secrets or API keys.",
    "Passwords are hashed with argon2id.",
    "The password is hashed.",
    "The password is case-sensitive.",
    "Each passcode is single-use.",
    "Users log in with Google/OAuth2.",
    "The password is stored in Vault.",
    "Set the password to at least 12 characters.",
    "Read the token from GITHUB_TOKEN.",
    "password = os.environ['DB_PASSWORD']",
    "api_key: ${API_KEY}",
    "Use postgres://user:password@localhost:5432/app as the template.",
    "The token is base64-encoded.",
    "The cache key is user:42:profile.",
    "Use Bearer authentication everywhere.",
    "Pin numpy to 2.4.1 and react@18.2.0; listen on 10.0.0.12:8080.",
    "Freeze on 2024-12-20 at 17:00, or 1734714000000 in milliseconds.",
    "Revert 9fceb02d0ae598e95dc970b74767f19372d61af8.",
    "Tenant 550e8400-e29b-41d4-a716-446655440000 is for tests.",
    "Clone git@github.com:acme/menu.git and use logo@2x.png.",
    "Extend AbstractSingletonProxyFactoryBeanConfiguration.",
    "Store phone numbers in E.164 and birth dates as ISO 8601.",
    "Use argon2id as the password hash, and Auth0 as the token issuer.",
    "Salaries are paid monthly.",
    "Keep 2 Google Drive folders.",
]


@pytest.mark.parametrize("text", SENSITIVE)
def test_finds_secrets_and_personal_data(text):
    assert looks_sensitive(text)


@pytest.mark.parametrize("text", HARMLESS)
def test_passes_talk_of_secrets_and_technical_numbers(text):
    assert not looks_sensitive(text)

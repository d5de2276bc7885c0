//! Lines of real programs and policies that speak of keys and passwords, and hold none.

use crate::masked;

#[test]
fn declarations_names_and_formulas_are_left_alone() {
    let changed: Vec<_> = [
        "pub const ERROR_INSUFFICIENT_AUTHENTICATION: NTSTATUS = NTSTATUS(0xC0420005_u32 as _);",
        "pub unsafe fn RegDeleteKeyValueA<P1, P2>(hkey: HKEY, name: P1) -> u32",
        "pub const NN_ARM_PACA_KEYS: &[u8; 6] = b\"LINUX\\0\";",
        "    pub StencilPassOp: D3D11_STENCIL_OP,",
        "    client_creds: &Arc<dyn Resolver>,",
        "#define CKR_TOKEN_WRITE_PROTECTED 0x000000E2UL",
        "#define CKM_AES_KEY_WRAP_PAD\t\t(0x210aUL)",
        "password = password.encode(\"latin1\")",
        "from .oauth import DjangoOAuth1App, DjangoOAuth2App",
        "\"arn:aws:firehose:*:*:deliverystream/aws-waf-logs-*\"",
        "\"arn:aws:secretsmanager:us-west-2:123456789012:secret:MySecret1-a1b2c3\"",
        "\"AWS::SecretsManager::Secret\": \"c85175a4ebcce361\",",
        "var _options$secret3, _process$env$NEXTAUTH2;",
        "clientSecret: (0, deep_copy_1.deepCopy)(this.clientSecret),",
        "l.push(null!=s?iT(o,{key:s}):o)}if(r>1)for(let e=0;",
        r#"verify(key: string, algorithm: string = \"HS256\")"#,
        " * sign('', 'test_secret') => 'f7f9bd47fb987337b5796fdc1fdb9ba221d0d539'",
        "e1 = b1*A*B*k1*b2*k2*b3 ",
    ]
    .into_iter()
    .filter(|line| masked(line) != *line)
    .collect();
    assert_eq!(changed, [""; 0]);
}

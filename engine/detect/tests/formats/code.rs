//! Lines of real programs and policies that speak of keys and passwords, and hold none.

use crate::{masked, scan};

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

#[test]
fn scraps_of_styles_markup_and_bundles_are_left_alone() {
    let changed: Vec<_> = [
        ".login .button.wp-hide-pw:hover{background:0 0}",
        "func NetUserAdd(name *uint16, password *uint16) error {",
        "const { writeKey: writeKey$1, toBase64 } = helpers;",
        r#""names":["ath","privateKey","_callee10","_context10"]"#,
        "lex:(n,e,t,r)=>({tokens:S0e(n,e,t,r)}),kinds:Ej",
        "htpasswd:\n  realm: localhost:5000\n",
        r#"for (const key of ["c4ShapeInRow", "c4BoundaryInRow"])"#,
        "\tcall\t__aesni_set_encrypt_key\n\tmovl\t12(%esp),%edx\n\tmovups\txmm0,[edx]\n",
        r#""Key or Key2 changed\r\n\r\nCount = 1\r\nKlen = 3 \r\nMlen = 0\r\nTlen = 1""#,
        "const numberSignKeywords = ['#column', '#dsohandle'];",
        "    pInfo->nKey = *(i64*)&iKey;",
        "    iKey2 = v->aMem[iReg].u.i;",
        "    p->iCookie = rbuGetU32(&pBuf[24]);",
        "    assert( pToken->pDeferred==0 || pToken->pSegcsr==0 );",
        "* Pass `--cxxopt=-std=c++17` on the command line",
        "throw new Error(\"File is password-protected: ECMA-376 Extensible\")",
        r#"ResetPassword = "identitytoolkit#ResetPasswordResponse","#,
        r#"("ssh://user@[fe80::1%25Eth0]:42/p", "fe80::1%Eth0"),"#,
        r#"t="password"===e.kind?"password":"signup";"#,
        "o.password=n}return this.settings",
        r"'old_key':'\ud83d\udddd',",
        r#""User Defined": "W\u0142asny","#,
        "CREATE USER &#39;shop&#39;@&#39;localhost&#39; IDENTIFIED BY &#39;shop&#39;;",
        "the password is described in the User Guide.</p> <p>[EC2-VPC] If you release it",
        "SIOCGLIFTOKEN = -0x3f879678",
        "Senha : @PASSWORD@",
        "'#snmpv3_authpassphrase', '#snmpv3_privpassphrase'",
        "user, pwd = touni(base64.b64decode(tob(data))).split(':',1)",
        "aws ssm describe-patches --filters Key=PATCH_ID,Values=KB4480979",
        "* Refresh the token in the background (#2505 by @MariaZ1205)",
        "label = sprintf('8BIM_0x%04x', kind);",
        "class Stub: pass  # noqa:E701",
        r"const link = /\b(?:https?:\/\/|mailto:|www\.)(?:[\S--[\p{P}<>]]|\/)+@([\S]+)/;",
    ]
    .into_iter()
    .filter(|line| masked(line) != *line)
    .collect();
    assert_eq!(changed, [""; 0]);
}

#[test]
fn a_minified_program_gives_up_its_literals_and_nothing_else() {
    let filler = "e=f(t),n=g(e,r);".repeat(30);
    let code = format!("{filler}a=await pn(Object.assign({{salt:r}},Kt),i,8*(Yt[t]*2+2)),{filler}");
    assert_eq!(masked(&code), code);
    let password = testkit::fake("base62") + "(,]";
    assert_eq!(scan(&format!("{filler}c({{password:\"{password}\"}}),{filler}")).len(), 1);
}

#[test]
fn a_program_inside_a_source_map_is_not_read_as_prose() {
    let filler = r"offset = next(offset);\n    ".repeat(30);
    let map = format!(r#"{{"sourcesContent":["{filler}// ibPassword: 2-byte\n    {filler}"]}}"#);
    assert_eq!(masked(&map), map);
}

#[test]
fn a_packages_list_of_files_holds_digests() {
    let row = format!("bson/min_key.py,sha256={},1511\n", testkit::fake("base62"));
    assert_eq!(masked(&row.repeat(2)), row.repeat(2));
}

#[test]
fn no_token_starts_after_a_run_of_zeros_in_base64() {
    let token = format!("EAAB{}", testkit::fake("base62").repeat(5));
    assert_eq!(scan(&token).len(), 1);
    assert_eq!(scan(&format!("{}Bq+{token}", "AAAAAAAAiMNA".repeat(5))).len(), 0);
}

#[test]
fn a_mistaken_scrap_of_code_is_not_multiplied() {
    let found = |value: &str| scan(&format!("DB_PASSWORD={value}\n{}", format!("mov {value}\n").repeat(20))).len();
    assert_eq!(found("index,offset,8"), 1);
    assert_eq!(found("Harbor@2024"), 21);
}

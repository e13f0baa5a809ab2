package oss

import (
	"strings"
	"testing"
)

func TestEndpoints(t *testing.T) {
	for _, c := range []struct {
		endpoint, region    string
		wantURL, wantRegion string // empty if the region must be asked for
		cname               bool
	}{
		{"oss-cn-hangzhou.aliyuncs.com", "", "https://oss-cn-hangzhou.aliyuncs.com", "cn-hangzhou", false},
		{"http://OSS-ap-southeast-1-internal.aliyuncs.com/", "", "http://oss-ap-southeast-1-internal.aliyuncs.com", "ap-southeast-1", false},
		{"cn-beijing.oss.aliyuncs.com", "", "https://cn-beijing.oss.aliyuncs.com", "cn-beijing", false},
		{"skills.oss-us-west-1.aliyuncs.com", "", "https://oss-us-west-1.aliyuncs.com", "us-west-1", false},
		{"oss-cn-hzjbp-a-internal.aliyuncs.com", "cn-hangzhou-finance", "https://oss-cn-hzjbp-a-internal.aliyuncs.com", "cn-hangzhou-finance", false},
		{"oss-accelerate.aliyuncs.com", "oss-cn-beijing", "https://oss-accelerate.aliyuncs.com", "cn-beijing", false},
		{"skills.example.com", "cn-beijing", "https://skills.example.com", "cn-beijing", true},
		{endpoint: "oss-accelerate.aliyuncs.com"},
		{endpoint: "oss-accelerate-overseas.aliyuncs.com"},
		{endpoint: "skills.example.com"},
	} {
		b, err := open(Options{Endpoint: c.endpoint, Region: c.region, Bucket: "skills", AccessKeyID: "made-up", SecretAccessKey: "made-up"})
		if c.wantRegion == "" || err != nil {
			if c.wantRegion != "" || err == nil || !strings.Contains(err.Error(), "set region") {
				t.Errorf("%s: error %v", c.endpoint, err)
			}
			continue
		}
		if got := b.GetConfig(); got.Endpoint != c.wantURL || got.Region != c.wantRegion || got.IsCname != c.cname {
			t.Errorf("%s: got %s in %s, CNAME %t", c.endpoint, got.Endpoint, got.Region, got.IsCname)
		}
	}
}
